import { isDeepStrictEqual } from 'node:util';
import type { Flow } from '../engine/model.ts';

function seeSameRecords({ destination: one }: Flow, { destination: other }: Flow): boolean {
  return one.reads?.some((read) => other.reads?.some((theirs) => isDeepStrictEqual(read, theirs))) ?? false;
}

/** Tells each flow of the others that write where it does. */
export function introduceNeighbours(flows: Flow[]): void {
  const byMode = Map.groupBy(flows, ({ policy }) => policy.mode);
  const readable = byMode.get('once')?.filter(({ policy }) => policy.destination.canRead) ?? [];
  for (const flow of readable)
    flow.neighbours = readable.filter((other) => other !== flow && seeSameRecords(flow, other));
  for (const sharers of Map.groupBy(byMode.get('latest') ?? [], ({ destination }) => destination).values()) {
    if (sharers.length > 1) for (const { policy } of sharers) policy.sharers = sharers.map(({ name }) => name).sort();
  }
}
