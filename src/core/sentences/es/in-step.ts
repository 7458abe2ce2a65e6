import type { IN_STEP as ENGLISH } from '../en/in-step.ts';
import { plural } from './grammar.ts';

export const IN_STEP: typeof ENGLISH = {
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
