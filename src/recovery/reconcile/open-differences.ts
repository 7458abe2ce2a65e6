import { inPages } from '../../core/pages.ts';
import type { Window } from '../../core/ports/reader.ts';
import type { Engine } from '../../engine/model.ts';
import { type OpenCount, type OpenDifference, UNREAD } from '../../store/ops/differences.ts';
import { newestRecords, readRecord, writeRecord } from '../records.ts';
import { allDifferences } from './runs.ts';
import type { Run } from './types.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** By flow: its open differences are in the ledger. */
    'differences-kept': true;
  }
}

const PAGE = 1000;

async function openFrom(engine: Engine, run: Run, onEach?: (key: string) => void): Promise<void> {
  for await (const page of allDifferences(engine, run)) {
    const open = page.filter(({ explanation }) => !explanation);
    for (const { key } of open) onEach?.(key);
    if (open.length > 0) await engine.store.openDifferences(run, open);
  }
}

/** Store format 1 kept differences only with the run that found them. */
async function adoptLastRun(engine: Engine, flow: string): Promise<void> {
  if (await readRecord(engine, 'differences-kept', flow)) return;
  const last = (await newestRecords(engine, 'run', flow, 20)).find(({ complete, isDryRun }) => complete && !isDryRun);
  if (!last) return;
  await openFrom(engine, last);
  await writeRecord(engine, 'differences-kept', flow, true);
}

/** By kind. The keys that are only to be read again are among them, as `unread`. */
export async function countOpen(engine: Engine, flow: string): Promise<OpenCount[]> {
  await adoptLastRun(engine, flow);
  return engine.store.countOpenDifferences(flow);
}

export async function* allOpen({ store }: Engine, flow: string): AsyncGenerator<OpenDifference[]> {
  const page = (after?: string) => store.listOpenDifferences(flow, after, PAGE);
  for (let open = await page(); open.length > 0; open = await page(open.at(-1)?.key)) yield open;
}

function covers({ from = -Infinity, to = Infinity }: Window, { window }: OpenDifference): boolean {
  return from <= (window.from ?? -Infinity) && to >= (window.to ?? Infinity);
}

/** The differences that were open when a run began, and which of them it has read again. */
export class OpenKeys {
  readonly #kinds = new Map<string, string>();
  /** They belong to this run, and the source has not listed them so far. */
  readonly #unlisted = new Set<string>();
  readonly #read = new Set<string>();

  /** A scheduled run takes them all, and any other those that its window covers. */
  static async load(engine: Engine, flow: string, window: Window, takesAll: boolean): Promise<OpenKeys> {
    const keys = new OpenKeys();
    await adoptLastRun(engine, flow);
    const { rekeyedAt = -Infinity } = (await readRecord(engine, 'set-up', flow)) ?? {};
    for await (const page of allOpen(engine, flow)) {
      for (const open of page) {
        keys.#kinds.set(open.key, open.kind);
        const isCovered = covers(window, open);
        // Its key has been changed since. A run over its window finds it again under the new one.
        if (isCovered && open.readAt <= rekeyedAt) keys.#read.add(open.key);
        if (open.readAt <= rekeyedAt) continue;
        // Only a listing of its whole window can show that a stray record has gone.
        if (isCovered || (takesAll && open.kind !== 'unexpected')) keys.#unlisted.add(open.key);
      }
    }
    return keys;
  }

  noteListed(key: string): void {
    if (this.#kinds.size === 0 || !this.#kinds.has(key)) return;
    this.#unlisted.delete(key);
    this.#read.add(key);
  }

  /** Call it once the source has been read. */
  takeUnlisted(): { key: string; kind: string }[] {
    for (const key of this.#unlisted) this.#read.add(key);
    return [...this.#unlisted].map((key) => ({ key, kind: this.#kinds.get(key) as string }));
  }

  isUnexpected(key: string): boolean {
    return this.#kinds.get(key) === 'unexpected' && this.#read.has(key);
  }

  /** This run cannot tell whether it has gone. */
  keep(key: string): void {
    this.#read.delete(key);
  }

  /** Opens what a complete run found, and closes what it read and did not find. */
  async record(engine: Engine, run: Run, inFlight: string[], isScheduled: boolean): Promise<void> {
    const { store } = engine;
    await writeRecord(engine, 'differences-kept', run.flow, true);
    await openFrom(engine, run, (key) => this.keep(key));
    for (const key of inFlight) this.keep(key);
    // The schedule moves on from this window, and must come back for them.
    const unread = isScheduled ? inFlight.filter((key) => !this.#kinds.has(key)) : [];
    for (const keys of inPages(unread, PAGE))
      await store.openDifferences(
        run,
        keys.map((key) => ({ key, kind: UNREAD })),
      );
    for (const keys of inPages(this.#read, PAGE)) await store.closeDifferences(run.flow, keys, run.startedAt);
  }
}
