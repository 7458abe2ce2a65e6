import { formatDuration, percent, plural } from '../../units.ts';

/** What the doctor finds in flows and their sources, and what to do about it. */
export const DOCTOR = {
  /** Someone else's words, as one whole sentence. */
  'doctor.quote': ({ text }: { text: string }) => `${text.replace(/\.$/, '')}.`,
  'doctor.noneWaiting': 'No job is waiting.',
  'doctor.waiting': ({ jobs }: { jobs: number }) => `${plural(jobs, 'job is', 'jobs are')} waiting.`,
  'doctor.waitingFor': ({ jobs, ms }: { jobs: number; ms: number }) =>
    `${plural(jobs, 'job is', 'jobs are')} waiting, the oldest for ${formatDuration(ms)}.`,
  'doctor.attemptsTake': ({ ms }: { ms: number }) => `Attempts take ${formatDuration(ms)}.`,
  'doctor.attemptsTakeIn': ({ ms, parts }: { ms: number; parts: string[] }) =>
    `Attempts take ${formatDuration(ms)}: ${parts.join(', ')}.`,
  'doctor.shareIn': ({ share, part }: { share: number; part: string }) => `${percent(share)} in ${part}`,
  'doctor.unmeasured': ({ share }: { share: number }) => `${percent(share)} in something that is not measured`,
  'doctor.part.lookup': ({ name }: { name: string }) => `look-up "${name}"`,
  'doctor.part.step': ({ name }: { name: string }) => `step "${name}"`,
  'doctor.part.server': ({ name }: { name: string }) => `"${name}" inside the destination`,

  'doctor.paused': ({ flow, ms, who }: { flow: string; ms: number; who: string }) =>
    `${flow} has been paused for ${formatDuration(ms)} by ${who}.`,
  'doctor.pausedBecause': ({ flow, ms, who, reason }: { flow: string; ms: number; who: string; reason: string }) =>
    `${flow} has been paused for ${formatDuration(ms)} by ${who}: ${reason}`,
  'doctor.lift.guard': 'The guard lifts it once the host has room.',
  'doctor.lift.config': 'Reload or restart every server with the new config, and it lifts by itself.',
  'doctor.lift.person': ({ flow }: { flow: string }) => `Lift it with \`refloat resume ${flow}\`.`,
  'doctor.lift.incident': ({ flow }: { flow: string }) =>
    `Finish with \`refloat recover ${flow}\`, or give up with its \`--abandon\`.`,
  'doctor.lift.other': ({ flow }: { flow: string }) =>
    `Finish with \`refloat recover ${flow}\`, or lift it with \`refloat resume ${flow}\`.`,
  'doctor.breakerHolds': ({
    destination,
    ms,
    flow,
    reason,
  }: {
    destination: string;
    ms: number;
    flow: string;
    reason: string;
  }) => `${destination} has been failing for ${formatDuration(ms)}, so the breaker holds ${flow}: ${reason}`,
  'doctor.breakerHolds.advice': ({ ms }: { ms: number }) =>
    `Mend what is failing, and delivery resumes by itself. Jobs held for ${formatDuration(ms)} become dead letters.`,
  'doctor.probingStopped': ({ flow }: { flow: string }) =>
    `A probe ended in doubt, so probing has stopped. Check the destination, then run \`refloat resume ${flow}\`.`,
  'doctor.failing': ({ flow, failures, ms, reason }: { flow: string; failures: number; ms: number; reason: string }) =>
    `The last ${failures} attempts of ${flow} all failed, over ${formatDuration(ms)}: ${reason}`,
  'doctor.failing.advice': ({ flow, destination }: { flow: string; destination: string }) =>
    `Mend what is failing at ${destination}, and the jobs are retried by themselves. \`refloat jobs list ${flow} --state waiting\` gives each one's reason.`,
  'doctor.unproved': ({ ms }: { ms: number }) => `Nothing has worked since this was seen, ${formatDuration(ms)} ago:`,
  'doctor.timeouts': ({ timeouts, attempts, ms }: { timeouts: number; attempts: number; ms: number }) =>
    `${timeouts} of ${plural(attempts, 'attempt')} in the last minute ran into the timeout of ${formatDuration(ms)}.`,
  'doctor.timeouts.advice': 'Cure what takes the time. Raise `timeout` only if the work is meant to take that long.',
  'doctor.retryStorm': ({
    share,
    attempts,
    failed,
    delivered,
  }: {
    share: number;
    attempts: number;
    failed: number;
    delivered: number;
  }) =>
    `${percent(share)} of ${plural(attempts, 'attempt')} in the last minute were retries: ${failed} failed and ${delivered} were delivered.`,
  'doctor.waitingToRetry': ({ jobs }: { jobs: number }) => `${plural(jobs, 'job waits', 'jobs wait')} to retry.`,
  'doctor.retryStorm.advice': ({ flow }: { flow: string }) =>
    `See why with \`refloat jobs list ${flow} --state waiting\`. Longer waits in \`retry.backoff\` give the destination room.`,

  'doctor.stalled': ({ cpu, attempts }: { cpu: number; attempts: number }) =>
    `The CPU is at ${percent(cpu)}, and none of ${attempts} attempts has ended.`,
  'doctor.slowDrain': ({ cpu, ms }: { cpu: number; ms: number }) =>
    `The CPU is at ${percent(cpu)}, and draining would take ${formatDuration(ms)}.`,
  'doctor.cure.notWorkers': 'More workers will not cure this: they would wait on the same thing.',
  'doctor.cure.sql': 'Test the query with `refloat audit query`.',
  'doctor.cure.span': 'If a part is a query, test it with `refloat audit query`.',
  'doctor.cure.lookup': 'Batch, cache or preload the look-up.',
  'doctor.cure.http': 'Find out why that host is slow: a Server-Timing header from it would show here.',
  'doctor.cure.useLookup': 'What every job reads belongs in a look-up, which batches and caches it.',
  'doctor.cure.addSpans':
    'To measure the rest, wrap each thing that the handler waits for, such as a query, in job.span(name, fn).',
  'doctor.cpuBound': ({ cpu, ms, rate }: { cpu: number; ms: number; rate: number }) =>
    `Its worker uses ${percent(cpu)} of a core, stalls for up to ${formatDuration(ms)}, and ends ${rate} attempts a second.`,
  'doctor.cure.moreWorkers':
    'Run more processes with `refloat serve --role worker`, or profile the handler with node --cpu-prof.',
  'doctor.cure.moreCpu':
    'Give it more CPU if the host is overloaded. If not, look for a synchronous call in the handler.',
  'doctor.ownRateLimit': ({
    requests,
    perMs,
    destination,
    ms,
  }: {
    requests: number;
    perMs: number;
    destination: string;
    ms: number;
  }) =>
    `At the limit of ${plural(requests, 'request')} in ${formatDuration(perMs)} set on ${destination}, draining takes ${formatDuration(ms)}.`,
  'doctor.ownRateLimit.advice':
    'Raise `rateLimit` if the destination allows it, or send less with batches or `mode: latest`.',
  'doctor.throttled': ({
    destination,
    throttled,
    attempts,
  }: {
    destination: string;
    throttled: number;
    attempts: number;
  }) => `${destination} answered 429 to ${throttled} of ${attempts} attempts in the last minute.`,
  'doctor.askedForPause': ({ destination, ms }: { destination: string; ms: number }) =>
    `${destination} has asked for a pause that lasts ${formatDuration(ms)} more.`,
  'doctor.throttled.advice':
    'Set `rateLimit` on the destination just under what it allows. More workers will not help.',

  'doctor.deadLetters': ({ flow, letters }: { flow: string; letters: number }) =>
    `${flow} has ${plural(letters, 'open dead letter')}.`,
  'doctor.deadLetters.growing': ({ letters }: { letters: number }) =>
    `They are growing: ${letters} more in the last 15m.`,
  'doctor.deadLetters.missing': ({ letters }: { letters: number }) =>
    `${plural(letters, 'is a record', 'are records')} that the destination was found to lack.`,
  'doctor.deadLetters.steady': 'They are not growing: none in the last 15m.',
  'doctor.deadLetters.commonest': ({ letters, reason }: { letters: number; reason: string }) =>
    `The commonest cause (${letters}): ${reason}`,
  'doctor.deadLetters.advice': ({ flow }: { flow: string }) =>
    `See the causes with \`refloat dead groups ${flow}\`, mend them, then run \`refloat dead replay ${flow}\`.`,
  'doctor.blocked': ({ jobs, groups }: { jobs: number; groups: number }) =>
    `${plural(jobs, 'job')} in ${plural(groups, 'ordered group')} cannot run until a dead letter is dealt with.`,
  'doctor.blocked.atLeast': ({ blocked }: { blocked: string }) => `At least ${blocked}`,
  'doctor.blocked.first': ({ job, ms }: { job: number; ms: number }) =>
    `The first is job ${job}, dead for ${formatDuration(ms)}.`,
  'doctor.blocked.advice': ({ job }: { job: number }) =>
    `Look at it with \`refloat jobs show ${job}\`, then replay, resolve or discard it.`,
  'doctor.conflicts': ({ records, named }: { records: number; named: string[] }) =>
    `${plural(records, 'record')} came again with a change that matters, and the change was not sent: ${named.join(', ')}.`,
  'doctor.conflicts.advice': ({ job }: { job: number }) =>
    `See the change with \`refloat jobs show ${job}\`, correct the record at the destination, then acknowledge this. Do not send it as a new job: that would make a second record.`,
  'doctor.noItems': ({ flow, events, split }: { flow: string; events: number; split: string }) =>
    `The last ${events} events of ${flow} gave no item, so nothing was sent for them. Its \`split\` is: ${split}`,
  'doctor.noItems.advice': ({ flow }: { flow: string }) =>
    `If the \`split\` is right, acknowledge this. If not, mend it, and replay the events that were kept: refloat dead list ${flow} --state filtered`,
  'doctor.bareStart': ({ job }: { job: number }) =>
    `n8n answered job ${job} with "Workflow was started", before doing the work. A run that fails after that counts as done.`,
  'doctor.bareStart.advice':
    'In the Webhook node, set Respond to "When Last Node Finishes", or use the protected workflow with `callback: true`.',

  'doctor.lookupDown': ({ name, ms, reason }: { name: string; ms: number; reason: string }) =>
    `The look-up "${name}" has been down for ${formatDuration(ms)}: ${reason}`,
  'doctor.lookupDown.requests': ({ failed, requests }: { failed: number; requests: number }) =>
    `${failed} of ${plural(requests, 'request')} failed in the last minute.`,
  'doctor.lookupDown.fallback':
    'Mend its source. Until then jobs go out with the fallback, and those in `latest` mode are synced again afterwards.',
  'doctor.lookupDown.noFallback':
    'Mend its source. Jobs that need it cannot go out until then, unless it is given a `fallback`.',
  'doctor.preloadFailed': ({ name, reason }: { name: string; reason: string }) =>
    `The look-up "${name}" could not be preloaded: ${reason}`,
  'doctor.preloadFailed.snapshot': ({ records, ms }: { records: number; ms: number }) =>
    `Its snapshot of ${plural(records, 'record')} is ${formatDuration(ms)} old.`,
  'doctor.preloadFailed.empty': 'It has 0 records so far.',
  'doctor.preloadFailed.advice': 'Mend its source or its `preload` settings. It is tried again by itself.',
  'doctor.timeoutBudget': ({ ms, each, timeoutMs }: { ms: number; each: string[]; timeoutMs: number }) =>
    `With their fallbacks, its look-ups may take ${formatDuration(ms)} (${each.join(', ')}), and an attempt has ${formatDuration(timeoutMs)}.`,
  'doctor.timeoutBudget.advice':
    'Lower `timeout` on the look-ups, so that a slow one fails or falls back before the attempt is cut off.',

  'doctor.forged': ({ source, refused, accepted }: { source: string; refused: number; accepted: number }) =>
    `In the last hour ${source} refused ${plural(refused, 'request')} for a bad signature (401), and accepted ${accepted}.`,
  'doctor.forgedInARow': ({ source, refused }: { source: string; refused: number }) =>
    `${source} has refused ${plural(refused, 'request')} for a bad signature (401), and has accepted none since.`,
  'doctor.forged.advice':
    'Check that its secret is the one that the sender has, and that no proxy alters the body. Then `refloat reconcile` finds what was refused.',
  'doctor.silentPastLimit': ({ source, ms, limitMs }: { source: string; ms: number; limitMs: number }) =>
    `${source} has sent nothing for ${formatDuration(ms)}, and its \`silence\` is ${formatDuration(limitMs)}.`,
  'doctor.silentPastHabit': ({ source, ms, gapMs }: { source: string; ms: number; gapMs: number }) =>
    `${source} has sent nothing for ${formatDuration(ms)}. Its longest gap before was ${formatDuration(gapMs)}.`,
  'doctor.silent.advice':
    'Check that the sender still has its webhook switched on and can reach this address. `refloat reconcile` finds what never came.',
};
