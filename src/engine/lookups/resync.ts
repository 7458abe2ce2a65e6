import { MINUTE, SECOND } from '../../core/units.ts';
import { withLease } from '../upkeep/chores.ts';
import type { Engine } from '../model.ts';

const KIND = 'fallback';
const PROBE_KEY = 'probe-key';
/** A mark is stamped when its transaction begins, so a younger one may have neighbours that cannot be seen yet. */
const SETTLED_MS = 2 * SECOND;
const LONGEST_PAUSE_MS = 10 * MINUTE;
const UNFINISHED = ['waiting', 'running', 'awaiting'];

/** Sends again the `latest` jobs that went out with one look-up's fallback. The store marks each as it settles. */
export class Resync {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #prefix: string;
  #hasSavedKey = false;
  #passesInARow = 0;
  #pausedUntil = 0;

  constructor(engine: Engine, name: string) {
    this.#engine = engine;
    this.#name = name;
    this.#prefix = `${name}/`;
  }

  get #notes() {
    return this.#engine.store.notes(`lookup:${this.#name}`);
  }

  /** Keeps one key, so that after a restart the look-up can be tried before any job is sent. */
  rememberKey(key: string): void {
    if (this.#hasSavedKey) return;
    this.#hasSavedKey = true;
    this.#notes.set(PROBE_KEY, key).catch(() => (this.#hasSavedKey = false));
  }

  async run(isBack: (savedKey: string | undefined) => Promise<boolean>, signal: AbortSignal): Promise<void> {
    const { store, clock } = this.#engine;
    const [marked] = await store.listRecords(KIND, { prefix: this.#prefix, limit: 1 });
    if (!marked) {
      if (clock.elapsed() >= this.#pausedUntil) this.#passesInARow = 0;
      // A key can be personal data, so it is kept no longer than it is needed.
      if (this.#hasSavedKey) await this.#notes.set(PROBE_KEY, undefined);
      this.#hasSavedKey = false;
      return;
    }
    if (clock.elapsed() < this.#pausedUntil) return;
    const savedKey = await this.#notes.get<string>(PROBE_KEY);
    this.#hasSavedKey = savedKey !== undefined;
    if (!(await isBack(savedKey))) return;
    const pass = await withLease(this.#engine, { name: `resync:${this.#name}`, signal }, (held) => this.#pass(held));
    // A key that the source always refuses is marked again by every pass.
    if (pass?.value)
      this.#pausedUntil = clock.elapsed() + Math.min(LONGEST_PAUSE_MS, 2 * SETTLED_MS * 2 ** this.#passesInARow++);
  }

  /** Marks are deleted last, and only those from before the pass: a job may use the fallback again meanwhile. */
  async #pass(signal: AbortSignal): Promise<number> {
    const { store, flows, log } = this.#engine;
    const prefix = this.#prefix;
    const before = (await store.now()) - SETTLED_MS;
    const flowsToWake = new Set<string>();
    let jobs = 0;
    let kept = 0;
    let marks = await store.listRecords(KIND, { prefix });
    while (marks.length > 0) {
      signal.throwIfAborted();
      const due = marks
        .map((mark) => ({ ...mark, flow: mark.id.split('/')[1] ?? '', job: mark.data }))
        .filter(({ flow, at }) => at < before && flows.has(flow));
      // A job that the destination is still working on can be sent again only once it is done, so its mark is renewed.
      const states = await store.jobsById(due.map(({ job }) => job));
      const unfinished = new Set(states.filter(({ state }) => UNFINISHED.includes(state)).map(({ id }) => id));
      const renewed = due.filter(({ job }) => unfinished.has(job));
      await Promise.all(renewed.map(({ id, revision, job }) => store.swapRecord(KIND, id, revision, job)));
      kept += renewed.length;
      const ended = due.filter(({ job }) => !unfinished.has(job));
      if (ended.length > 0) jobs += (await store.resync(ended.map(({ job }) => job))).length;
      for (const { flow } of ended) flowsToWake.add(flow);
      marks = await store.listRecords(KIND, { prefix, after: marks.at(-1)?.id });
    }
    while ((await store.deleteRecords(KIND, { prefix, before })) > 0) signal.throwIfAborted();
    for (const flow of flowsToWake) this.#engine.wake(flow);
    if (jobs > 0) log.info({ lookup: this.#name, jobs }, 'Jobs that used a fallback are being synced again');
    return jobs + kept;
  }
}
