import type { INTAKE as ENGLISH } from '../en/intake.ts';
import { number } from './grammar.ts';

export const INTAKE: typeof ENGLISH = {
  'expression.invalid': ({ reason }) => `No es una expresión válida: ${reason}.`,
  'expression.invalidHint': 'Las expresiones son JSONata, como body.id o body.status = "paid".',
  'expression.failed': ({ reason }) => `La expresión falló: ${reason}`,
  'expression.problemAt': ({ problem, position }) => `${problem} (en el carácter ${position})`,
  'expression.strayName': ({ name }) =>
    `Las expresiones ven \`body\`, \`headers\` y \`query\`, así que "${name}" siempre faltaría.`,
  'expression.meantBody': ({ path }) => `¿Querías decir body.${path}?`,
  'expression.quoteText': ({ name }) => `Si "${name}" es texto, ponlo entre comillas dobles.`,
  'expression.headerName': 'Un nombre de cabecera de esta expresión nunca coincidiría.',
  'expression.headerNameHint': 'Escríbalo en minúsculas y entre acentos graves, como headers.`x-github-event`.',

  'json.tooManyDigits': ({ most }) => `Tiene un número de más de ${most} dígitos.`,
  'json.tooDeep': ({ most }) => `Sus objetos y listas están anidados a más de ${number(most)} niveles.`,
  'json.tooManyContainers': ({ most }) => `Tiene más de ${number(most)} objetos y listas.`,

  'body.unreadable': ({ why }) => `No se puede leer el cuerpo: ${why}`,
  'query.unreadable': ({ why }) => `No se pueden leer los parámetros de la dirección: ${why}`,
  'form.tooManyFields': ({ most }) => `Tiene más de ${number(most)} campos.`,
  'form.noBoundary': 'Su Content-Type dice multipart, pero no indica el separador (boundary).',

  'edit.notAForm': ({ problem }) => `El original es un formulario, y esto no se puede enviar como tal. ${problem}`,
  'edit.notFields': 'Escríbalo en una línea, como id=7&name=Ana, o en JSON, como {"id": 7, "name": "Ana"}.',
  'edit.nestedField': ({ name }) => `"${name}" contiene un objeto, y un campo de formulario contiene texto.`,
  'edit.notInCharset': ({ text, charset }) => `Su juego de caracteres, ${charset}, no tiene "${text}".`,

  'body.notJson': ({ why }) => `El cuerpo no es JSON en UTF-8: ${why}`,

  'forged.unsigned': ({ header }) =>
    `La cabecera ${header} falta o está vacía. ¿Tiene el remitente un secreto configurado?`,
  'forged.mismatch': 'La firma no coincide. El secreto es otro, o un proxy cambió el cuerpo.',
  'forged.old': ({ by }) =>
    `La firma es correcta, pero es de hace ${by}. Es una repetición, o uno de los dos relojes va mal.`,
  'forged.early': ({ by }) =>
    `La firma es correcta, pero va ${by} adelantada. Es una repetición, o uno de los dos relojes va mal.`,
  'forged.noPayload': 'La solicitud debería traer su evento en un solo campo, "payload", y no lo trae.',
  'forged.prefix': ({ header, prefix }) => `La cabecera ${header} no empieza por "${prefix}".`,
  'forged.noTime': ({ header }) => `La cabecera ${header} falta o no es una hora Unix.`,
  'forged.token': 'El token no coincide.',
  'forged.noParameter': ({ name }) => `La dirección no tiene el parámetro "${name}".`,
  'forged.noHeader': ({ header }) => `Falta la cabecera ${header}.`,
  'forged.verifyToken': 'El token de verificación no coincide.',
  'forged.otherRecord': 'La firma es correcta, pero el cuerpo nombra un registro distinto del de la dirección.',
  'forged.noPart': ({ header, label }) => `A la cabecera ${header} le falta la parte ${label}.`,
  'forged.noTimePart': ({ header, label }) =>
    `A la cabecera ${header} le falta la parte ${label}, o no es una hora Unix.`,
  'forged.otherAddress': ({ address }) =>
    `La firma no coincide. El secreto es otro, o el remitente llama a una dirección distinta de ${address}: configura publicUrl o la url del webhook.`,
  'forged.noIdOrTime': ({ id, time }) => `La cabecera ${id} o ${time} falta o no se puede leer.`,
  'forged.notV1': ({ header }) => `La cabecera ${header} no tiene una firma v1, la única que se admite.`,

  'intake.filtered': ({ filter }) => `No pasa el filtro: ${filter}`,
  'intake.noItems': ({ split }) => `Nada que dividir: ${split} no tiene elementos.`,
  'intake.tooManyItems': ({ most }) => `Se divide en más de ${number(most)} elementos.`,
  'intake.itemsTooLarge': ({ size }) => `Sus elementos, cada uno con sus cabeceras, suman más de ${size}.`,
  'intake.noKeyGiven': 'No se indicó ninguna clave.',
  'intake.lacks': ({ what, rule, fault }) => `Sin ${what}: ${rule} ${fault}.`,
  'intake.key': 'clave',
  'intake.order': 'grupo de orden',
  'intake.version': 'versión (un número o una hora ISO)',
  'intake.priority': 'prioridad (un número entero)',
  'intake.isMissing': 'falta',
  'intake.isEmpty': 'está vacío',
  'intake.isUnknownForm': 'no tiene una forma conocida',
  'intake.isInexact': 'no es un número exacto',
  'intake.isUnusableList': 'es una lista con una parte que no sirve',
  'intake.isNotText': 'no es texto ni un número',
};
