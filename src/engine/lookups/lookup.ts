import { RefloatError, messageOf } from '../../core/errors.ts';
import type { Call } from '../../core/ports/runtime.ts';
import type { Engine, JobCall, Lookup } from '../model.ts';
import type { Loader, LookupOutage } from './loader.ts';
import type { Preload } from './preload.ts';
import type { Resync } from './resync.ts';

export interface Fallback {
  timeoutMs: number;
  source?: Loader['source'];
  get(key: string): Promise<unknown>;
}

export interface LookupParts {
  /** At least one of these two is set. The snapshot is asked first. */
  preload: Preload | undefined;
  live: Loader | undefined;
  fallback: Fallback | undefined;
  resync: Resync | undefined;
  fresh: boolean;
  timeoutMs: number;
}

/** One entry under `lookups`. */
export class ConfiguredLookup implements Lookup {
  readonly #engine: Engine;
  readonly name: string;
  readonly parts: LookupParts;

  constructor(engine: Engine, name: string, parts: LookupParts) {
    this.#engine = engine;
    this.name = name;
    this.parts = parts;
  }

  /** The longest that a job waits for one value. */
  get budgetMs(): number {
    return this.parts.timeoutMs + (this.parts.fallback?.timeoutMs ?? 0);
  }

  get isPreloaded(): boolean {
    return this.parts.preload !== undefined;
  }

  get outage(): LookupOutage | undefined {
    return this.parts.live?.outage;
  }

  get(key: string, call: JobCall): Promise<unknown> {
    const endSpan = call.begin(`lookup:${this.name}`);
    let unlink: () => void;
    // Other jobs share the request, so an aborted job only stops waiting for it.
    return new Promise((resolve, reject) => {
      unlink = call.onAbort(reject);
      this.#read(key, call)
        .catch((error: unknown) => this.#standIn(key, call, error))
        .then(resolve, reject);
    }).finally(() => {
      unlink();
      endSpan();
    });
  }

  /** Probes a source that is down even while no job asks, and syncs again what went out with a stand-in. */
  async recover(signal: AbortSignal): Promise<void> {
    const { live, resync } = this.parts;
    if (live?.outage && !(await this.#answers(undefined))) return;
    await resync?.run((savedKey) => this.#answers(savedKey), signal);
  }

  /** The ways of trying its credentials, for `check --connect`. */
  connections(): [name: string, part: { checkConnection?(call: Call): Promise<void> } | undefined][] {
    const { live, preload, fallback } = this.parts;
    return [
      [this.name, live?.source],
      [`${this.name}.preload`, preload?.reader],
      [`${this.name}.fallback`, fallback?.source],
    ];
  }

  async #read(key: string, call: JobCall): Promise<unknown> {
    const { live, preload, timeoutMs, fresh } = this.parts;
    if (live) {
      const preloaded = preload && (await preload.isCurrent()) ? await preload.get(key) : undefined;
      return preloaded ?? live.get(key, fresh ? call.ageMs : undefined);
    }
    await preload?.waitUntilLoaded(timeoutMs);
    // An overdue snapshot is better than nothing, but it is only a stand-in.
    if (!(await preload?.isCurrent())) call.usedFallback(this.name);
    return (await preload?.get(key)) ?? undefined;
  }

  async #standIn(key: string, call: JobCall, failure: unknown): Promise<unknown> {
    const { fallback, resync } = this.parts;
    if (!fallback) throw failure;
    const value = await fallback.get(key).catch((error: unknown) => {
      const reason = this.#engine.secrets.redact(messageOf(error));
      throw new RefloatError('lookup_failed', `${messageOf(failure)}. So did its fallback: ${reason}`);
    });
    call.usedFallback(this.name);
    resync?.rememberKey(key);
    return value ?? undefined;
  }

  async #answers(savedKey: string | undefined): Promise<boolean> {
    const { live, preload } = this.parts;
    if (!live) return (await preload?.isCurrent()) ?? false;
    const key = live.sampleKey ?? savedKey;
    // With no key to ask for, only sending the jobs can tell.
    if (key === undefined) return true;
    return live.load(key).then(
      () => true,
      () => false,
    );
  }
}
