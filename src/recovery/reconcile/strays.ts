import { say } from '../../core/sentences/index.ts';
import { type Joined, KeyJoin } from '../../io/join/index.ts';
import { ledgerOf } from '../stored-jobs.ts';
import { destinationRecords } from './destination-end.ts';
import { type Reading, readAround } from './reading.ts';
import { joinKey, keyValueOf } from './source-end.ts';

/** Records at the destination whose keys the source did not list. Most belong to other windows. */
export class Strays {
  readonly #reading: Reading;
  readonly #join = new KeyJoin();
  #hasAny = false;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  add({ key, right }: Joined): void {
    const { flow, window, open } = this.#reading;
    if (open.isUnexpected(key) && (flow.policy.mode !== 'latest' || window.from !== undefined))
      return this.#unexpected(key, right);
    // Such a list cannot tell which of its records belong to the window.
    if (!flow.destination.reader?.windowed && (window.from !== undefined || window.to !== undefined)) return;
    for (const value of right) this.#join.add('left', key, value);
    this.#hasAny = true;
  }

  close(): void {
    this.#join.close();
  }

  #unexpected(key: string, right: string[], wasListed = false): void {
    const { comparer } = this.#reading;
    comparer.addAmounts('right', key, right);
    const detail = wasListed ? say('gone.stillThere') : say('difference.unexpected', { records: right.length });
    comparer.differ('unexpected', { key, left: [], right }, detail);
  }

  /** Records need no time field, so the destination itself is asked which strays lie well inside the window. */
  async findUnexpected(afterPage: () => Promise<void>): Promise<void> {
    const reading = this.#reading;
    const { flow, window, settings, signal, startedAt } = reading;
    const inner = {
      from: window.from && window.from + settings.marginMs,
      to: window.to && window.to - settings.marginMs,
    };
    const isWhole = window.from === undefined && window.to === undefined;
    if (!this.#hasAny || (inner.from ?? -Infinity) > (inner.to ?? Infinity)) return;
    if (!isWhole) {
      for await (const { keys } of destinationRecords(reading, inner, signal))
        for (const key of keys) this.#join.add('right', key);
    }
    const received = new Map<string, string[]>();
    for await (const page of this.#join.groups()) {
      const inside = page.filter(({ left, right }) => left.length > 0 && (isWhole || right.length > 0));
      const entries = await ledgerOf(
        reading,
        inside.map(({ key }) => key),
      );
      for (const { key, left: records } of inside) {
        const entry = entries.get(key);
        if (entry?.remembered === 'matched' && !isWhole) continue;
        const job = entry?.remembered ? undefined : entry;
        // Late work of another window, or work that arrived while the source was being read.
        const isOthers =
          job && (job.receivedAt >= startedAt || (!isWhole && (job.isListed || job.receivedAt < (window.from ?? 0))));
        if (isOthers || (job && !flow.source?.reader)) continue;
        if (job && !isWhole) received.set(key, records);
        else this.#unexpected(key, records, job !== undefined && flow.policy.mode === 'latest');
      }
      await afterPage();
    }
    if (received.size === 0) return;
    for await (const items of readAround(reading))
      for (const item of items) received.delete(joinKey(await keyValueOf(flow, item), item));
    for (const [key, records] of received) this.#unexpected(key, records);
  }
}
