import { RefloatError, textOf } from '../../core/errors.ts';
import { clip, toKey } from '../../core/key.ts';
import type { Reader } from '../../core/ports/reader.ts';
import type { Call, Notes } from '../../core/ports/runtime.ts';
import { mapWords, say, type Text } from '../../core/sentences/index.ts';
import { SECOND, plural } from '../../core/units.ts';
import { withCall } from '../../io/call.ts';
import { sleep } from '../../io/clock.ts';
import type { Chore, Engine } from '../model.ts';
import { ChangedRows } from './changes.ts';
import type { PreloadSettings } from './options.ts';

export const SNAPSHOT_STATE = 'preload';
declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** A row of a preloaded look-up. */
    [kind: `snapshot:${string}`]: unknown;
  }
}

export const snapshotKind = (lookup: string) => `snapshot:${lookup}` as const;

const CHECK_EVERY_MS = 30 * SECOND;
const POLL_MS = 100;
const LONGEST_REASON = 300;

export interface PreloadState {
  /** The last whole load. `digest` is of the settings that it was made with. */
  loaded?: { at: number; records: number; digest: string } | undefined;
  /** Set while the latest try has failed. */
  failure?: Text | undefined;
}

/**
 * A whole table or view, copied into the store on a schedule and read there by key. Rows are replaced in place and
 * the vanished ones go last, so a read never misses a key and a load that fails takes nothing away.
 */
export class Preload {
  readonly #engine: Engine;
  readonly #name: string;
  readonly reader: Reader;
  readonly #settings: PreloadSettings & { digest: string };
  readonly chore: Chore;
  readonly #kind: `snapshot:${string}`;
  readonly #notes: Notes;
  readonly #changes: ChangedRows;
  #isLoaded = false;
  /** By the elapsed clock. */
  #currentUntil = -Infinity;
  #checking: Promise<void> | undefined;
  #batch: { keys: string[]; values: Promise<Map<string, unknown>> } | undefined;

  constructor(engine: Engine, name: string, reader: Reader, settings: PreloadSettings & { digest: string }) {
    this.#engine = engine;
    this.#name = name;
    this.reader = reader;
    this.#settings = settings;
    this.#kind = snapshotKind(name);
    this.#notes = engine.store.notes(`lookup:${name}`);
    const everyMs = Math.min(settings.every, CHECK_EVERY_MS);
    this.#changes = new ChangedRows(engine, name, this.#kind);
    const run = async (signal: AbortSignal) => {
      await this.#loadIfDue(signal);
      if (!signal.aborted) await this.#changes.resend(signal);
    };
    this.chore = { name: `preload:${name}`, everyMs, run };
  }

  async state(): Promise<PreloadState> {
    return (await this.#notes.get<PreloadState>(SNAPSHOT_STATE)) ?? {};
  }

  /** Whether a whole load has been made with today's settings. Once one has, only a later one changes the rows. */
  async isLoaded(): Promise<boolean> {
    if (!this.#isLoaded) await this.#check();
    return this.#isLoaded;
  }

  /** False once the schedule should have replaced the snapshot, as after downtime or while loads fail. */
  async isCurrent(): Promise<boolean> {
    const isInTime = () => this.#engine.clock.elapsed() < this.#currentUntil;
    if (!isInTime()) await this.#check();
    return isInTime();
  }

  #check(): Promise<void> {
    const { store, clock } = this.#engine;
    const { digest, every, timeout } = this.#settings;
    return (this.#checking ??= Promise.all([this.state(), store.now()])
      .then(([{ loaded }, now]) => {
        if (loaded?.digest !== digest) return;
        this.#isLoaded = true;
        this.#currentUntil = clock.elapsed() + (loaded.at + every + CHECK_EVERY_MS + timeout - now);
      })
      .finally(() => (this.#checking = undefined)));
  }

  async waitUntilLoaded(timeoutMs: number): Promise<void> {
    const { clock } = this.#engine;
    const until = clock.elapsed() + timeoutMs;
    while (!(await this.isLoaded())) {
      const { failure } = await this.state();
      if (failure || clock.elapsed() >= until)
        throw new RefloatError(
          'lookup_failed',
          failure
            ? say('error.lookupNotLoadedBecause', { name: this.#name, reason: failure })
            : say('error.lookupNotLoaded', { name: this.#name }),
        );
      await sleep(clock, POLL_MS);
    }
  }

  /** Undefined if the snapshot lacks the key. */
  async get(key: string): Promise<unknown> {
    const { keys, values } = (this.#batch ??= this.#nextBatch());
    keys.push(key);
    return (await values).get(key);
  }

  #nextBatch() {
    const { store } = this.#engine;
    const keys: string[] = [];
    const values = new Promise<Map<string, unknown>>((resolve) =>
      store.soon(() => {
        this.#batch = undefined;
        resolve(store.getRecords(this.#kind, keys).then((rows) => new Map(rows.map(({ id, data }) => [id, data]))));
      }),
    );
    return { keys, values };
  }

  async #loadIfDue(signal: AbortSignal): Promise<void> {
    const { store, clock, secrets, log } = this.#engine;
    const { every, timeout, digest } = this.#settings;
    const [{ loaded, failure }, at] = await Promise.all([this.state(), store.now()]);
    const last = loaded?.digest === digest ? loaded : undefined;
    if (last && !failure && at - last.at < every) return;
    try {
      const records = await withCall({ timeoutMs: timeout, signal, clock }, (call) =>
        this.#copy(call, loaded !== undefined),
      );
      if (records === 0 && last && last.records > 0)
        throw new Error(`It gave no records, where there were ${plural(last.records, 'record')}.`);
      await this.#changes.noteVanished(at);
      while ((await store.deleteRecords(this.#kind, { before: at })) > 0) signal.throwIfAborted();
      await this.#notes.set(SNAPSHOT_STATE, { loaded: { at, records, digest } } satisfies PreloadState);
    } catch (error) {
      if (signal.aborted) return;
      if (!failure) log.warn({ lookup: this.#name }, 'A look-up could not be preloaded');
      const reason = mapWords(textOf(error), (words) => clip(secrets.redact(words), LONGEST_REASON));
      await this.#notes.set(SNAPSHOT_STATE, { loaded, failure: reason } satisfies PreloadState);
    }
  }

  async #copy(call: Call, replacesRows: boolean): Promise<number> {
    const { key: keyOf, value: valueOf = (record) => record } = this.#settings;
    const seen = new Set<string>();
    for await (const { records } of this.reader.read({}, call)) {
      const rows: { id: string; data: unknown }[] = [];
      for (const record of records) {
        const id = toKey(await keyOf(record));
        if (id === undefined) throw new Error(`Record ${seen.size + 1} has no key. Check \`preload.key\`.`);
        if (seen.has(id))
          throw new Error(`Two records have the key "${clip(id, 60)}". Narrow the query or widen the key.`);
        seen.add(id);
        rows.push({ id, data: (await valueOf(record)) ?? null });
      }
      call.signal.throwIfAborted();
      if (replacesRows) await this.#changes.noteNew(rows);
      await this.#engine.store.putRecords(this.#kind, rows);
    }
    return seen.size;
  }
}
