import type { IN_STEP as ENGLISH } from '../en/in-step.ts';
import { plural } from './grammar.ts';

export const IN_STEP: typeof ENGLISH = {
  'gone.stillThere': 'El origen ya no lo lista, y el destino todavía lo tiene.',
  'gone.tooMany': ({ flow, count, known, keys }) =>
    `El origen de ${flow} ya no lista ${count} de sus ${plural(known, 'clave')}, como ${keys.join(', ')}. Eso supera \`whenGone.atMost\`, así que no se retiró ninguna.`,
  'gone.tooManyAdvice': ({ flow, count }) =>
    `Si la lista del origen está rota, corríjala. Si de verdad ya no existen, ejecute \`refloat withdraw ${flow} --at-most ${count}\`.`,
  'gone.unchecked': ({ flow, problem }) =>
    `No se pudo leer entero el origen de ${flow}, así que no se retira lo que ha salido de él. ${problem}`,
  'gone.notSet': ({ flow }) => `${flow} no tiene \`whenGone\`, así que Refloat no sabe cómo retirar sus claves.`,
  'gone.moreByNow': ({ count }) => `Ahora al origen le faltan ${plural(count, 'clave')}, así que no se retiró ninguna.`,
  'resync.onlyLatest': ({ flow }) =>
    `${flow} no está en \`mode: latest\`, así que reenviar sus registros los repetiría.`,
  'resync.onlyLatestHint': ({ flow }) => `Para enviar solo lo que falta, ejecute \`refloat recover ${flow}\`.`,
  'repair.tooMany': ({ flow, count, most }) =>
    `${plural(count, 'clave')} de ${flow} difieren a la vez, y Refloat repara por su cuenta ${most} como máximo. No se envió nada.`,
  'repair.tooManyAdvice': ({ flow }) =>
    `Compruebe que ambos extremos se leen bien: \`refloat reconcile ${flow} --last\`. Si es así, ejecute \`refloat dead replay ${flow}\`.`,
  'repair.halted': ({ flow }) => `Refloat ha dejado de reparar ${flow}.`,
  'repair.haltedAdvice': ({ flow }) =>
    `Corrija la causa y ejecute \`refloat dead replay ${flow}\`. Las reparaciones siguen cuando se cierren esos trabajos fallidos.`,
  'repair.drifting': ({ count, keys }) =>
    `Refloat ha dejado de reparar ${plural(count, 'clave')}, porque la diferencia volvía tras cada reparación: ${keys.join(', ')}.`,
  'repair.driftingAdvice': ({ flow }) =>
    `Averigüe qué las cambia en el destino. Después ejecute \`refloat dead replay ${flow}\`, o acepte la diferencia con \`refloat reconcile ${flow} --explain CLAVE --reason TEXTO\`.`,
};
