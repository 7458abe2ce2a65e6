import type { DATA as ENGLISH } from '../en/data.ts';

export const DATA: typeof ENGLISH = {
  'content.unknownCharset': ({ charset }) => `Su juego de caracteres, ${charset}, no se conoce.`,
  'content.notInCharset': ({ charset }) =>
    `Contiene bytes que no son texto ${charset}. Su Content-Type debe indicar el juego de caracteres correcto.`,

  'reply.tooLong': ({ size }) => `La respuesta ocupa más de ${size}.`,
  'reply.unpacksTooLong': 'Una vez descomprimida, la respuesta ocupa más de lo permitido.',
  'reply.badlyPacked': ({ coding }) =>
    `La respuesta dice estar comprimida con ${coding}, pero no se puede descomprimir.`,
  'reply.unreadable': ({ why }) => `No se puede leer la respuesta. ${why}`,
  'reply.phpFailed': ({ words }) => `La respuesta muestra que PHP falló: ${words}`,
  'reply.notJson': ({ type }) => `La respuesta no es JSON (${type || 'sin tipo de contenido'}).`,
  'reply.from': ({ address, status, why }) => `${address} respondió HTTP ${status}. ${why}`,
  'reply.quoted': ({ words, excerpt }) => `${words}: ${excerpt}`,
  'reply.refused': ({ status }) => `Rechazado con HTTP ${status}`,
  'reply.cannotBeJudged': ({ why }) => `No se puede juzgar la respuesta (${why})`,
  'reply.notTrue': ({ status, rule }) => `HTTP ${status}, pero no se cumple ${rule}`,
  'reply.but': ({ status, why }) => `HTTP ${status}, pero ${why}`,
  'reply.lostStatus': 'PHP imprimió un aviso antes de poder fijar el estado, así que puede ser un rechazo',
  'reply.crashed': 'PHP falló a mitad de camino',

  'sql.otherKey': ({ table }) =>
    `${table} toma esta fila por otra de clave distinta, que quedó como estaba. O la intercalación de la clave ignora ` +
    'mayúsculas o acentos, y la columna necesita una binaria, o ambas tienen el mismo valor en otra columna única.',
  'sql.keyWouldChange': ({ column, key, stored }) =>
    `La columna "${column}" guardaría la clave "${key}" como "${stored}", que es otra clave. ` +
    'Cambie la columna a VARCHAR, o haga que el flujo dé la clave en esa forma.',
  'sql.wouldRound': ({ column, amount, scale }) =>
    `La columna "${column}" redondearía ${amount} a ${scale} decimales. Amplíela, o use $round en la transformación.`,
  'sql.wouldLoseDigits': ({ column, amount }) =>
    `La columna "${column}" guarda los números en coma flotante, y perdería cifras de ${amount}. Use DECIMAL, o TEXT en SQLite.`,
  'sql.timeIsNumber': ({ column }) => `La columna "${column}" contiene números, no fechas.`,
  'sql.timeIsNumberHint': 'Liste con una consulta que indique su formato, como en {from:unix}.',
};
