import { formatDuration, formatSize, plural } from '../../units.ts';

/** The verdict's three answers, gaps, and acknowledging. */
export const VERDICT = {
  'verdict.nothingWrong': 'Nothing is wrong',
  'verdict.needAttention': ({ count }: { count: number }) => `${plural(count, 'thing needs', 'things need')} attention`,
  'verdict.touches': ({ flows }: { flows: string[] }) => `It touches ${flows.join(', ')}.`,
  'verdict.gone': 'Some data may be gone',
  'verdict.ongoing': 'Events are being missed',
  'verdict.findable': 'Not for good',
  'verdict.cannotTell': 'Cannot tell right now',
  'verdict.noLoss': 'No sign of a loss',
  'verdict.noNewLoss': 'No new sign of a loss',
  'verdict.lossAcknowledged': ({ who }: { who: string }) => `${who} has acknowledged an earlier one.`,
  'verdict.safeOnDisk': ({ jobs }: { jobs: number }) =>
    `${plural(jobs, 'unfinished job is', 'unfinished jobs are')} safe on disk.`,
  'verdict.notYetConfirmed': 'Not yet confirmed by reconciling.',
  'verdict.lastReconciled': ({ ms }: { ms: number }) => `Last reconciled ${formatDuration(ms)} ago.`,
  'verdict.nothingToDo': 'Nothing',
  'verdict.startWithFirst': 'Start with the first finding',
  'verdict.finishRecovering': ({ flow }: { flow: string }) => `Finish recovering ${flow}`,
  'verdict.ofName': ({ name, title }: { name: string; title: string }) => `${name}: ${title}`,

  'gap.evidence': ({ source, from, to }: { source: string; from: string; to: string }) =>
    `Events from ${source} may have been missed from ${from} to ${to}.`,
  'gap.earlier': ({ count }: { count: number }) => `${plural(count, 'earlier gap is', 'earlier gaps are')} open too.`,
  'gap.tooLarge': ({ source, requests, bytes }: { source: string; requests: number; bytes: number }) =>
    `${source} refused ${plural(requests, 'request')} over ${formatSize(bytes)} (413).`,
  'gap.runFailed': ({ problem }: { problem: string }) => `Reconciling it failed: ${problem}`,
  'gap.raiseMaxBody': 'Raise `maxBody` if they were real.',
  'gap.mending': ({ flow, from }: { flow: string; from: string }) =>
    `Refloat reconciles it by itself. If this stays, run \`refloat recover ${flow} --from ${from}\`.`,
  'gap.recover': ({ flow, from }: { flow: string; from: string }) =>
    `Fetch what was missed with \`refloat recover ${flow} --from ${from}\`.`,
  'gap.export': ({ flow }: { flow: string }) =>
    `Ask the sender for an export of that time, and add it with \`refloat add ${flow} FILE\`: known keys are skipped. Then acknowledge this.`,

  'acknowledge.how': ({ id }: { id: string }) => `To acknowledge it: refloat acknowledge ${id}`,
  'acknowledge.by': ({ who }: { who: string }) => `${who} has acknowledged it.`,
  'acknowledge.notAnId': ({ id }: { id: string }) => `"${id}" is not the id of a finding.`,
  'acknowledge.notStanding': ({ id }: { id: string }) =>
    `There is no finding ${id} to acknowledge. It may have been mended.`,
  'acknowledge.already': ({ who }: { who: string }) => `${who} has already acknowledged it.`,
  'acknowledge.changed': ({ evidence }: { evidence: string }) =>
    `It has changed since you saw it, so nothing was acknowledged. It now says: ${evidence}`,
  'acknowledge.lookAgain': '`refloat doctor` gives the id of each finding that can be acknowledged.',
};
