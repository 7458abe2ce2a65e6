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
  'reply.lostStatus': 'PHP imprimió un aviso antes de poder fijar el estado, así que puede ser un rechazo',
  'reply.crashed': 'PHP falló a mitad de camino',
};
