import { plural } from './grammar.ts';

type Flow = { flow: string };
type Mass = Flow & { count: number; most: number };

/** Keeping a destination in step with nobody watching. */
export const IN_STEP = {
  'repair.tooMany': ({ flow, count, most }: Mass) =>
    `${plural(count, 'key')} of ${flow} differ at once, and Refloat repairs at most ${most} by itself. Nothing was sent.`,
  'repair.tooManyAdvice': ({ flow }: Flow) =>
    `Check that both ends are read correctly: \`refloat reconcile ${flow} --last\`. If they are, run \`refloat dead replay ${flow}\`.`,
  'repair.halted': ({ flow }: Flow) => `Refloat has stopped repairing ${flow}.`,
  'repair.haltedAdvice': ({ flow }: Flow) =>
    `Mend the cause, and run \`refloat dead replay ${flow}\`. Repairs carry on once those dead letters are closed.`,
  'repair.drifting': ({ count, keys }: { count: number; keys: string[] }) =>
    `Refloat has stopped repairing ${plural(count, 'key')} that went wrong again after each repair: ${keys.join(', ')}.`,
  'repair.driftingAdvice': ({ flow }: Flow) =>
    `Find what changes them at the destination. Then run \`refloat dead replay ${flow}\`, or accept the difference with \`refloat reconcile ${flow} --explain KEY --reason TEXT\`.`,
};
