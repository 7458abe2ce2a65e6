import { number, plural } from './grammar.ts';

type Count = { count: number };

const differ = (count: number) => `${number(count)} ${count === 1 ? 'differs' : 'differ'}`;
const amount = (decimal: string) => decimal.replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');

/** Trying a flow, and the events that a source keeps. */
export const TRIAL = {
  'try.sample': ({ place }: { place: number }) => `Sample ${place}`,
  'try.job': ({ id }: { id: number }) => `Job ${id}`,
  'try.keptEvent': ({ id }: { id: number }) => `Kept event ${id}`,
  'try.undefined': 'The payload is undefined.',
  'try.payloadGone': ({ id }: { id: number }) => `Job ${id} no longer has its payload.`,
  'try.keyIsKnown': ({ id }: { id: number }) => `The flow already has this key, as job ${id}. A key is delivered once.`,
  'try.keyRepeats': ({ place }: { place: string }) => `It has the same key as ${place}. A key is delivered once.`,

  'history.howMany': ({ most }: { most: number }) => `From 1 to ${number(most)} jobs can be tried at a time.`,
  'history.noJobs': 'This flow has no stored jobs to try.',
  'history.summary': ({ parts }: { parts: string[] }) => `${parts.join('; ')}.`,
  'history.same': ({ count }: Count) => `${number(count)} the same`,
  'history.differInBody': ({ count }: Count) => `${differ(count)} in the body`,
  'history.differIn': ({ count, field }: Count & { field: string }) => `${differ(count)} in \`${field}\``,
  'history.differInSum': ({ count, field, before, after }: Count & Record<'field' | 'before' | 'after', string>) =>
    `${differ(count)} in \`${field}\`, whose sum goes from ${amount(before)} to ${amount(after)}`,
  'history.moreFields': ({ count }: Count) => plural(count, 'more field differs', 'more fields differ'),
  'history.filtered': ({ count }: Count) => `${number(count)} would now be filtered`,
  'history.passes': ({ count }: Count) => `${number(count)} would no longer be filtered`,
  'history.rekeyed': ({ count }: Count) => `${plural(count, 'key')} would change`,
  'history.fails': ({ count }: Count) => `${number(count)} would now fail`,
  'history.mended': ({ count }: Count) => `${number(count)} would no longer fail`,
  'history.split': ({ count }: Count) => `${number(count)} would be split in another way`,
  'history.rerouted': ({ count }: Count) => `${number(count)} would go with another address, method or headers`,
  'history.uncompared': ({ count }: Count) => `${number(count)} with no sent body to compare`,

  'draft.tooCostly': 'This draft takes too much time or memory, and was stopped.',
  'draft.needsKey': 'A flow needs a key: it says what makes two events the same. Use a stable id, such as body.id.',
  'draft.unknownDestination': ({ name }: { name: string }) => `There is no destination "${name}".`,

  'inbox.kept': ({ source }: { source: string }) => `It is kept, since ${source} had no flow when it came.`,
  'inbox.tooLarge': ({ size }: { size: string }) => `The body is larger than ${size}, the source's \`maxBody\`.`,
  'inbox.unknownSource': ({ name }: { name: string }) => `There is no source "${name}".`,
  'inbox.noFlow': ({ source }: { source: string }) => `No flow takes from ${source}.`,
  'inbox.onlyKeeps':
    'No flow takes from this source. Its webhooks are kept, and not delivered. Its list is not polled.',
  'inbox.eventsKept': ({ source, count }: { source: string; count: number }) =>
    `${source} keeps ${plural(count, 'event')} that no flow has taken.`,
  'inbox.addFlow': ({ source }: { source: string }) =>
    `Add a flow with \`from: ${source}\`, and then run \`refloat inbox hand ${source}\`.`,
  'inbox.handOver': ({ source }: { source: string }) =>
    `Deliver them with \`refloat inbox hand ${source}\`, or drop them with \`refloat inbox discard ${source}\`.`,
};
