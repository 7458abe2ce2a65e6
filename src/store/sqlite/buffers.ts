import type { Body } from '../../core/body.ts';
import type { Entry } from '../../core/job.ts';
import type { Request } from '../operations.ts';
import type { ExchangeReply } from '../ops/exchange.ts';
import type { Answer } from './answer.ts';

// The payloads that pass through the store's thread, which has no further use for them once it has answered.

function buffersOf(lists: { body: Body }[][]): ArrayBuffer[] {
  const buffers = new Set<ArrayBuffer>();
  for (const list of lists)
    for (const { body } of list) if (typeof body !== 'string') buffers.add(body.buffer as ArrayBuffer);
  return [...buffers];
}

export function addedBuffers(requests: Request[]): ArrayBuffer[] {
  return buffersOf(requests.map(({ name, args }) => (name === 'add' ? (args[0] as Entry[]) : [])));
}

export function claimedBuffers(requests: Request[], answers: Answer[]): ArrayBuffer[] {
  return buffersOf(
    answers.map((answer, at) =>
      requests[at]?.name === 'exchange' && 'value' in answer ? (answer.value as ExchangeReply).claims : [],
    ),
  );
}
