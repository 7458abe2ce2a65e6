import { formatDuration } from '../../units.ts';

type At = { destination: string };

/** Destinations whose workers come for their jobs. */
export const PULL = {
  'pull.putOff': ({ ms }: { ms: number }) => `The destination put it off for ${formatDuration(ms)}`,
  'pull.workerSilent': ({ ms }: { ms: number }) => `A worker took it, and then said nothing for ${formatDuration(ms)}`,
  'pull.neverAsked': ({ destination }: At) => `No worker has ever asked for the jobs of ${destination}.`,
  'pull.lastAsked': ({ destination, ms }: At & { ms: number }) =>
    `No worker has asked for the jobs of ${destination} for ${formatDuration(ms)}.`,
  'pull.startWorker': ({ destination }: At) =>
    `Start a worker. If one is running, check its token and that it reaches /pull/${destination}. The jobs are kept until then.`,
  'pull.busy': ({ destination, busy, slots }: At & { busy: number; slots: number }) =>
    `The workers of ${destination} are not keeping up. Slots in use: ${busy} of ${slots}.`,
  'pull.addWorkers': ({ destination }: At) => `Start more workers for ${destination}.`,
  'pull.addSlots': ({ destination }: At) => `Raise the \`concurrency\` of ${destination}, and start more workers.`,
};
