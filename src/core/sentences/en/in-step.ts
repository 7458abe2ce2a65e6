import { plural } from './grammar.ts';

type Flow = { flow: string };
type Mass = Flow & { count: number; most: number };

/** Keeping a destination in step with nobody watching. */
export const IN_STEP = {
  'gone.stillThere': 'The source no longer lists it, and the destination still has it.',
  'gone.tooMany': ({ flow, count, known, keys }: Flow & { count: number; known: number; keys: string[] }) =>
    `The source of ${flow} no longer lists ${count} of its ${plural(known, 'key')}, such as ${keys.join(', ')}. That is more than \`whenGone.atMost\`, so none was withdrawn.`,
  'gone.tooManyAdvice': ({ flow, count }: Flow & { count: number }) =>
    `If the source's list is broken, mend it. If they have really gone, run \`refloat withdraw ${flow} --at-most ${count}\`.`,
  'gone.unchecked': ({ flow, problem }: Flow & { problem: string }) =>
    `The source of ${flow} could not be read whole, so what has left it is not being withdrawn. ${problem}`,
  'gone.notSet': ({ flow }: Flow) => `${flow} has no \`whenGone\`, so Refloat does not know how to withdraw its keys.`,
  'gone.moreByNow': ({ count }: { count: number }) =>
    `By now the source lacks ${plural(count, 'key')}, so none was withdrawn.`,
  'resync.onlyLatest': ({ flow }: Flow) =>
    `${flow} is not in \`mode: latest\`, so sending its records again would repeat them.`,
  'resync.onlyLatestHint': ({ flow }: Flow) => `To send only what is missing, run \`refloat recover ${flow}\`.`,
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
