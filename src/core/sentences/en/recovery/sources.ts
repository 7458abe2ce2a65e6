import { plural } from '../../../units.ts';

/** Losses, polls and webhooks. */
export const SOURCES = {
  'losses.down': 'Refloat was not running',
  'losses.restored': 'The store was restored from a backup made before this',
  'losses.hook': 'The sender had turned its webhook off',
  'losses.unpolled': 'No poll succeeded',
  'losses.unstored': 'The store could not write',
  'losses.forged': 'The signature was wrong (a stranger, or a changed secret)',
  'losses.senderError': 'The sender sent errors in place of events',
  'losses.tooLarge': 'The body was past `maxBody`',
  'losses.refused': ({ cause, requests }: { cause: string; requests: number }) =>
    `${cause}: ${plural(requests, 'request')} refused`,
  'losses.gap': ({ cause, fate }: { cause: string; fate: string }) => `${cause}. ${fate}`,
  'losses.gapListable': 'The source can be listed again.',
  'losses.gapRetried': ({ period }: { period: string }) =>
    `The sender retries for ${period}, so these should have come again.`,
  'losses.gapRetrying': ({ until }: { until: string }) => `The sender retries these until ${until}.`,
  'losses.senderGivesUp': ({ period }: { period: string }) => `The sender gives up after ${period}`,
  'losses.senderNeverRetries': 'The sender does not send these again',
  'losses.gapGone': ({ sender, hasList }: { sender: string; hasList: boolean }) =>
    `${sender}, and the source ${hasList ? 'no longer lists them' : 'cannot be listed'}: whatever it sent is gone.`,
  'losses.gapReconciled': 'It has been reconciled since.',
  'losses.notPushed': 'It is listed, not pushed, so its records wait at the source.',
  'losses.neverReceived': ({ hasList }: { hasList: boolean }) =>
    `Refloat has never received for it${hasList ? ', but it can be listed' : ''}.`,
  'losses.stored': 'Refloat was receiving all the time: everything that reached it is stored.',
  'losses.listable': ({ flows }: { flows: string[] }) =>
    `Nothing is lost for good. To fetch what did not arrive: ${flows.map((flow) => `refloat recover ${flow}`).join(', then ')}`,
  'losses.acknowledged': 'Events may have been missed, and a person has acknowledged that.',
  'losses.unlikely': 'There were only stray requests or quick restarts, which are unlikely to have cost an event.',
  'losses.gapStray': "Too few to be a wrong secret, so they are taken for a stranger's.",
  'losses.gapBrief': 'It was a quick restart while the source was quiet, so it is unlikely that an event came.',
  'losses.retrying': 'Nothing is lost yet, provided that Refloat is receiving before the sender gives up.',
  'losses.retried': "The sender's retries outlasted every gap.",
  'losses.reconciled': 'Every gap has been reconciled since: what was missing is in Refloat now.',
  'losses.gone': 'Events may be gone. Only the sender can tell which: ask it for an export.',
  'poll.gap': ({ source, from, to }: { source: string; from: string; to: string }) =>
    `${source} no longer listed its records from ${from} to ${to} when it was next polled.`,
  'poll.failing': ({
    times,
    source,
    span,
    problem,
  }: {
    times: number;
    source: string;
    span: string;
    problem: string;
  }) => `${plural(times, 'poll')} of ${source} failed in ${span}. ${problem}`,
  'poll.failingAdvice': 'Check its `list`. Nothing is skipped: the next poll starts where the last whole one did.',
  'poll.never': ({ source }: { source: string }) =>
    `${source} has no webhook and is not polled, so its records arrive only by reconciling.`,
  'poll.neverAdvice': 'Add `poll: 5m` to its `list`.',
  'hook.off': ({ source, detail }: { source: string; detail: string }) =>
    `${source} no longer sends its events. ${detail}`,
  'hook.offAdvice': ({ flow }: { flow: string }) =>
    `Turn it on again and fetch what was missed: refloat recover ${flow} --enable-hook`,
  'hook.unchecked': ({ source, times, problem }: { source: string; times: number; problem: string }) =>
    `Asking ${source} whether its webhook is on failed ${times} times in a row. ${problem}`,
  'hook.uncheckedAdvice': 'Check that the credentials of its `list` may read webhooks.',
  'hook.notEnabled': ({ source }: { source: string }) => `The webhook of ${source} could not be turned on.`,
  'hook.enabled': ({ source }: { source: string }) => `Turned the webhook of ${source} on again.`,
  'hook.neverRetries': 'never retries',
  'hook.givesUp': ({ period }: { period: string }) => `gives up after ${period}`,
  'hook.retries': ({ period }: { period: string }) => `retries for ${period}`,
  'hook.canLose': ({ source, retries }: { source: string; retries: string }) =>
    `${source} ${retries} and cannot be listed, so it can lose events while Refloat is down.`,
  'hook.giveList': 'Give it a `list`.',
  'hook.sayRetries': 'If it does retry, say for how long with `retriesFor`.',
};
