// A price that changes only in a preloaded look-up is in no event, so the load sends the states that use it again.
import { stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';
import { inPages } from '../../core/pages.ts';
import { statesOf } from '../ledger/states.ts';
import { eventsOfJobs } from '../ledger/stored-events.ts';
import type { Engine, Flow } from '../model.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** By look-up and a digest of the key: its row has changed, and the states that use it are yet to be sent. */
    'changed-row': true;
  }
}

const KIND = 'changed-row';
const PAGE = 500;

export class ChangedRows {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #snapshot: `snapshot:${string}`;

  constructor(engine: Engine, name: string, snapshot: `snapshot:${string}`) {
    this.#engine = engine;
    this.#name = name;
    this.#snapshot = snapshot;
  }

  get #flows(): Flow[] {
    return [...this.#engine.flows.values()].filter(
      ({ policy, lookups }) => policy.mode === 'latest' && lookups?.[this.#name],
    );
  }

  #markOf(key: string): string {
    return `${this.#name}/${digestOf(key)}`;
  }

  async #mark(rows: { id: string }[]): Promise<void> {
    const marks = rows.map(({ id }) => ({ id: this.#markOf(id), data: true as const }));
    if (marks.length > 0) await this.#engine.store.putRecords(KIND, marks);
  }

  /** Call it before the rows are stored, so that a crash cannot lose a change. */
  async noteNew(rows: { id: string; data: unknown }[]): Promise<void> {
    if (this.#flows.length === 0) return;
    const keys = rows.map(({ id }) => id);
    const stored = await this.#engine.store.getRecords(this.#snapshot, keys);
    const before = new Map(stored.map(({ id, data }) => [id, stringifyJson(data)]));
    await this.#mark(rows.filter(({ id, data }) => before.get(id) !== stringifyJson(data)));
  }

  /** Call it before the rows that were last written before `loadAt` are deleted. */
  async noteVanished(loadAt: number): Promise<void> {
    if (this.#flows.length === 0) return;
    const page = (after?: string) => this.#engine.store.listRecords(this.#snapshot, { after });
    for (let rows = await page(); rows.length > 0; rows = await page(rows.at(-1)?.id))
      await this.#mark(rows.filter(({ at }) => at < loadAt));
  }

  /** The mark of a job that is being sent stays for the next pass, since that job may have read the old row. */
  async resend(signal: AbortSignal): Promise<void> {
    const { store } = this.#engine;
    const marks = new Set<string>();
    const page = (after?: string) => store.listRecords(KIND, { prefix: `${this.#name}/`, after });
    for (let rows = await page(); rows.length > 0; rows = await page(rows.at(-1)?.id))
      for (const { id } of rows) marks.add(id);
    if (marks.size === 0) return;
    const kept = new Set<string>();
    for (const flow of this.#flows) for (const mark of await this.#resendIn(flow, marks, signal)) kept.add(mark);
    for (const ids of inPages(marks.difference(kept), PAGE)) await store.deleteRecords(KIND, ids);
  }

  async #resendIn(flow: Flow, marks: Set<string>, signal: AbortSignal): Promise<string[]> {
    const engine = this.#engine;
    const keyOf = flow.lookups?.[this.#name];
    const kept: string[] = [];
    const states = (await statesOf({ engine, flow })).filter(({ isGone }) => !isGone);
    for (const page of inPages(states, PAGE)) {
      signal.throwIfAborted();
      const events = await eventsOfJobs(engine, page);
      const touched = new Map<number, string>();
      for (const { id, key } of page) {
        const scope = events.get(key)?.scope;
        // A key that cannot be worked out has made its job a dead letter already.
        const used = scope && toKey(await Promise.try(() => keyOf?.(scope)).catch(() => undefined));
        if (used !== undefined && marks.has(this.#markOf(used))) touched.set(id, this.#markOf(used));
      }
      if (touched.size === 0) continue;
      for (const { id, state } of await engine.store.jobsById([...touched.keys()]))
        if (state === 'running' || state === 'awaiting') kept.push(touched.get(id) as string);
      await engine.store.resync([...touched.keys()]);
      engine.wake(flow.name);
    }
    return kept;
  }
}
