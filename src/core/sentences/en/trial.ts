import { plural } from './grammar.ts';

/** Trying a flow, and the events that a source keeps. */
export const TRIAL = {
  'try.sample': ({ number }: { number: number }) => `Sample ${number}`,
  'try.job': ({ id }: { id: number }) => `Job ${id}`,
  'try.keptEvent': ({ id }: { id: number }) => `Kept event ${id}`,
  'try.undefined': 'The payload is undefined.',
  'try.payloadGone': ({ id }: { id: number }) => `Job ${id} no longer has its payload.`,
  'try.keyIsKnown': ({ id }: { id: number }) => `The flow already has this key, as job ${id}. A key is delivered once.`,
  'try.keyRepeats': ({ place }: { place: string }) => `It has the same key as ${place}. A key is delivered once.`,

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
