// Why a source turned requests away. Nothing of a request itself is kept, since anybody may have sent it.
import { clip } from '../../core/key.ts';
import { inWords, mapWords, type Text } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import type { Engine } from '../model.ts';

export const REFUSAL_KINDS = ['forged', 'tooLarge', 'unstored'] as const;

/** Requests that were refused for one reason. */
export interface Refusal {
  kind: (typeof REFUSAL_KINDS)[number];
  reason: Text;
  count: number;
  firstAt: number;
  lastAt: number;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** By source, latest first. */
    refusals: Refusal[];
  }
}

const MOST_REASONS = 10;
const LONGEST_REASON = 300;
/** However many requests are refused, they cost one write in this time. */
const SAVE_AFTER_MS = SECOND;

function joined(refusals: Refusal[]): Refusal[] {
  const groups = Map.groupBy(refusals, ({ kind, reason }) => `${kind} ${inWords(reason)}`).values();
  const sums = groups.map((same) =>
    same.reduce((sum, next) => ({
      ...sum,
      count: sum.count + next.count,
      firstAt: Math.min(sum.firstAt, next.firstAt),
      lastAt: Math.max(sum.lastAt, next.lastAt),
    })),
  );
  return [...sums].sort((a, b) => b.lastAt - a.lastAt).slice(0, MOST_REASONS);
}

export async function refusalsOf({ store }: Pick<Engine, 'store'>, source: string): Promise<Refusal[]> {
  return (await store.getRecords('refusals', [source]))[0]?.data ?? [];
}

export class RefusalLog {
  readonly #engine: Engine;
  readonly #source: string;
  #unsaved: Refusal[] = [];
  #cancel: (() => void) | undefined;

  constructor(engine: Engine, source: string) {
    this.#engine = engine;
    this.#source = source;
    engine.onClose(() => this.#save());
  }

  add(kind: Refusal['kind'], reason: Text): void {
    const { clock } = this.#engine;
    const now = Math.floor(clock.now());
    this.#unsaved.push({ kind, reason, count: 1, firstAt: now, lastAt: now });
    if (this.#unsaved.length > 100 * MOST_REASONS) this.#unsaved = joined(this.#unsaved);
    this.#cancel ??= clock.after(SAVE_AFTER_MS, () => void this.#save(), 'routine');
  }

  async #save(): Promise<void> {
    const { store, secrets } = this.#engine;
    this.#cancel?.();
    this.#cancel = undefined;
    const storable = (reason: Text) => mapWords(reason, (words) => clip(secrets.redact(words), LONGEST_REASON));
    const news = joined(this.#unsaved.splice(0)).map((each) => ({ ...each, reason: storable(each.reason) }));
    try {
      for (let isSaved = news.length === 0; !isSaved;) {
        const [{ revision = 0, data = [] } = {}] = await store.getRecords('refusals', [this.#source]);
        isSaved = await store.swapRecord('refusals', this.#source, revision, joined([...news, ...data]));
      }
    } catch {
      // The store is away, which may be why they were refused. They go with the next ones, or at the stop.
      this.#unsaved.push(...news);
    }
  }
}
