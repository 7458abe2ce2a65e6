import { formatDuration, formatSize, percent, plural } from '../../units.ts';

/** What the doctor finds in Refloat's own store, processes and code, and the frame of an alert. */
export const HEALTH = {
  'health.storeDown': ({ reason }: { reason: string }) =>
    `The store cannot be used, so senders get 503 and nothing is delivered. ${reason}`,
  'health.storeUnwritable': ({ reason }: { reason: string }) =>
    `The store can be read, and refuses to write, so senders get 503 and nothing is delivered. ${reason}`,
  'health.store.advice':
    'Check its disk space and permissions, or the database server. Afterwards, `refloat losses` shows what senders may have dropped.',
  'health.diskLow': ({ path, free, share, size }: { path: string; free: number; share: number; size: number }) =>
    `The disk that holds ${path} has ${formatSize(free)} free, ${percent(share)} of ${formatSize(size)}.`,
  'health.diskLow.advice':
    'Free some space, or shorten `retention.payloads`. On a full disk senders get 503, and many never retry.',
  'health.checkFailed': ({ check, checks, reason }: { check: number; checks: number; reason: string }) =>
    `Check ${check} of ${checks} could not be made: ${reason}`,
  'health.checkFailed.advice': 'If it lasts, check the load on the store.',

  'health.andMore': ({ names, more }: { names: string[]; more: number }) => `${names.join(', ')} and ${more} more`,
  'health.runIn': ({ what, workers }: { what: string; workers: string }) => `${what} in ${workers}`,
  'health.noWorker': ({ flow, running }: { flow: string; running: number }) =>
    `No process delivers ${flow} (${running} running).`,
  'health.noWorker.last': ({ worker, ms }: { worker: string; ms: number }) =>
    `${worker} did, and has been silent for ${formatDuration(ms)}.`,
  'health.noWorker.start':
    'Start it with `refloat serve`, or with app.start() in your own program. If it is running, it is frozen: restart it.',
  'health.noWorker.startAnother':
    'Start a process that delivers it, with `refloat serve --role worker`. If the flow is new, reload the running ones.',
  'health.notReceiving': ({ source }: { source: string }) => `No running process takes the webhooks of ${source}.`,
  'health.notReceiving.advice':
    'Start one with `refloat serve --role intake`. If the source is new, reload the running ones.',
  'health.stuck': ({ worker, runs, flow }: { worker: string; runs: number; flow: string }) =>
    `In ${worker}, ${plural(runs, 'run')} of ${flow} ignored the abort signal and went on.`,
  'health.stuck.advice':
    'Pass job.signal to whatever the handler waits for. Restart that process before you replay those jobs.',
  'health.configUnreadable': ({ path, hash }: { path: string; hash: string }) =>
    `${path} can no longer be read, so a restart would fail. Config ${hash} is running.`,
  'health.configUnreadable.advice': '`refloat check` says what is wrong with it.',
  'health.staleConfig': ({
    path,
    hash,
    stale,
    live,
    loaded,
  }: {
    path: string;
    hash: string;
    stale: number;
    live: number;
    loaded: string[];
  }) =>
    `${path} is ${hash}, and ${stale} of ${plural(live, 'process', 'processes')} loaded another: ${loaded.join('; ')}.`,
  'health.staleConfig.advice': 'Run `refloat check`, then send each a SIGHUP or restart it.',
  'health.build': ({ version, commit }: { version: string; commit: string }) => `${version} at ${commit}`,
  'health.mixedVersions': ({ count, builds }: { count: number; builds: string[] }) =>
    `${count} builds are running: ${builds.join('; ')}.`,
  'health.mixedVersions.advice': 'Finish the deploy: restart the processes that run the older one.',
  'health.flowRemoved': ({ flow, jobs, letters }: { flow: string; jobs: number; letters: number }) =>
    `${flow} is no longer in the config, and has ${plural(jobs, 'unfinished job')} and ${plural(letters, 'open dead letter')}.`,
  'health.flowRemoved.advice': 'Put it back under that name until they are dealt with. They are kept until then.',

  'health.checkout': 'The checkout',
  'health.codeIn': ({ workers }: { workers: string }) => `The code in ${workers}`,
  'health.commitUnknown': ({ code, wanted }: { code: string; wanted: string }) =>
    `${code} is at no known commit, so it may lack ${wanted}.`,
  'health.commitUnknown.advice': 'Keep the config in a git checkout, or set REFLOAT_COMMIT when the image is built.',
  'health.commitMissing': ({ code, commit, wanted }: { code: string; commit: string; wanted: string }) =>
    `${code} is at ${commit}, which does not contain ${wanted}.`,
  'health.commitMissing.advice': ({ wanted }: { wanted: string }) => `Merge ${wanted}, then deploy and restart.`,
  'health.commitUnclear': ({ code, commit, wanted }: { code: string; commit: string; wanted: string }) =>
    `${code} is at ${commit}, and git cannot compare that with ${wanted} here.`,
  'health.commitUnclear.advice': ({ dir }: { dir: string }) => `Check the id, and fetch the whole history in ${dir}.`,

  'alert.ofFlow': ({ flow, evidence }: { flow: string; evidence: string }) => `${flow}: ${evidence}`,
  'alert.message': ({ lines }: { lines: string[] }) => `${lines.join('\n')}`,
  'alert.footer': ({ time, owner }: { time: string; owner: string }) => `Since ${time} UTC. Owner: ${owner}.`,
  'alert.noOwner': 'nobody is named',
  'alert.reminder': ({ title }: { title: string }) => `Reminder of ${title}`,
  'alert.worse': ({ title }: { title: string }) => `Needs you now, ${title}`,
  'alert.cleared': ({ title }: { title: string }) => `Cleared ${title}`,
  'alert.acknowledged': ({ title }: { title: string }) => `Acknowledged ${title}`,
  'alert.lasted': ({ ms }: { ms: number }) => `It lasted ${formatDuration(ms)}.`,
};
