import { isDeepStrictEqual } from 'node:util';
import { bodyBytes } from '../core/body.ts';
import { type Outcome, OutcomeError } from '../core/outcome.ts';
import type { InBatches } from '../core/ports/destination.ts';
import type { Call } from '../core/ports/runtime.ts';
import { type Batch, type Forwarder, protocolOf } from './forward.ts';

const MOST_MERGED = 250;
const LONGEST_VARINT = 5;

/**
 * One snappy block that unpacks to what these do in turn, made without unpacking them: a block is its unpacked size
 * and then elements that only refer backwards. Write requests that follow one another are one write request.
 */
function joinBlocks(blocks: Buffer[]): Buffer {
  let size = 0;
  const elements = blocks.map((block) => {
    let at = 0;
    do size += ((block[at] ?? 0) & 0x7f) * 0x80 ** at;
    while ((block[at++] ?? 0) >= 0x80 && at < LONGEST_VARINT);
    return block.subarray(at);
  });
  const head: number[] = [];
  for (; size >= 0x80; size = Math.floor(size / 0x80)) head.push((size % 0x80) + 0x80);
  return Buffer.concat([Buffer.from([...head, size]), ...elements]);
}

/** Neighbours that can travel as one: remote writes with the same path, query and tenant. */
function runsOf(batches: readonly Batch[]): Batch[][] {
  const runs: Batch[][] = [];
  let last: Batch['headers'] | undefined;
  for (const batch of batches) {
    if (isDeepStrictEqual(batch.headers, last)) runs.at(-1)?.push(batch);
    else {
      runs.push([batch]);
      last = protocolOf(batch)?.name === 'remote write' ? batch.headers : undefined;
    }
  }
  return runs;
}

/** Sends a backlog of remote writes in requests of up to `bytes`, where each round trip is dear. */
export function merging(forwarder: Forwarder, bytes: number): InBatches & Pick<Forwarder, 'checkConnection'> {
  function send(run: Batch[], call: Call): Promise<Outcome> {
    const { id, headers, body } = run[0] as Batch;
    const merged = run.length === 1 ? body : joinBlocks(run.map((batch) => bodyBytes(batch.body)));
    return forwarder.deliver({ id, headers, body: merged }, call).catch((error: unknown) => {
      if (error instanceof OutcomeError) return error.outcome;
      throw error;
    });
  }

  async function deliverBatch(batches: readonly Batch[], call: Call): Promise<Outcome[]> {
    const runs = runsOf(batches);
    const outcomes: Outcome[] = [];
    for (let run = runs.shift(); run; run = runs.shift()) {
      const outcome = await send(run, call);
      if (outcome.kind === 'invalid' && run.length > 1) runs.unshift(...run.map((batch) => [batch]));
      else if (outcome.kind === 'invalid' || outcome.kind === 'done') outcomes.push(...run.map(() => outcome));
      // Nothing may overtake a batch that has to wait.
      else return batches.map((_, at) => outcomes[at] ?? outcome);
    }
    return outcomes;
  }

  return {
    batchSize: MOST_MERGED,
    batchBytes: bytes,
    deliverBatch,
    checkConnection: (call) => forwarder.checkConnection(call),
  };
}
