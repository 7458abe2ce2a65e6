import { DAY, SECOND } from '../../src/core/units.ts';
import type { Kind } from './shop.ts';
import type { Story } from './story.ts';
import type { Time } from './time.ts';

export const TIMEOUT_MS = 5 * SECOND;

export interface Payload {
  kind: Kind;
  order: number | string;
  ref: string;
  total: number;
  vat?: string;
  version: number;
}

/** A record as a read shows it. */
export type Shown = Payload & { id: number };

interface Stored {
  name: string;
  shown: Shown;
  storedAt: number;
  visibleAt: number;
  /** What reads show of it until `visibleAt`. */
  earlier?: Shown | undefined;
}

export interface Write {
  payload: Payload;
  /** `create` makes a record each time, unless its Idempotency-Key is remembered. A number is the record to update. */
  as: 'create' | 'upsert' | number;
  idempotencyKey?: string | undefined;
}

export type Stumble =
  'stores, then answers 502' | 'answers 500' | 'stores after the timeout' | 'answers 201 and loses it';

/** What a destination tells the judge. */
export interface Witness {
  /** Before a write makes a record. `beside` is how many there are already. */
  creating(name: string, beside: number): void;
  overwriting(name: string, held: number, version: number): void;
  emailing(name: string): void;
  /** Reads show something new for it from then on. */
  changed(name: string, visibleAt: number): void;
  /** Refloat was told that it is stored. */
  confirmed(name: string): void;
  /** A read lacked a record that was stored so long ago. */
  hid(name: string, ageMs: number): void;
}

export class ReadFailed extends Error {}

const nameOf = ({ kind, order }: Payload) => `${kind} ${String(order).replace('O', '0')}`;

/** A ledger or a sales channel. It never refuses a repeat by itself. */
export class Destination {
  readonly #time: Time;
  readonly #story: Story;
  readonly #witness: Witness;
  #records: Stored[] = [];
  #lastId = 0;
  /** A refusal is kept for ever, and a success for a day. */
  readonly #answers = new Map<string, { status: number; until: number }>();
  /** A name for each write that has left and not yet landed. */
  readonly underWay: string[] = [];
  readonly emailed = new Set<string>();
  /** The newest version that each record has ever had. */
  readonly everHeld = new Map<string, number>();
  latencyMs = 0;
  lagMs = 0;
  slowIndex = { until: 0, lagMs: 0 };
  /** From its gateway, so nothing is stored or remembered. */
  refusal = { until: 0, status: 503 };
  readsFailUntil = 0;
  /** What the next writes meet. */
  stumbles: Stumble[] = [];
  /** Runs once, when the next write has landed and is not yet answered. */
  onLanding: (() => void) | undefined;

  constructor(time: Time, story: Story, witness: Witness) {
    this.#time = time;
    this.#story = story;
    this.#witness = witness;
  }

  /** What is really there, whatever reads show. */
  held(name: string): Shown[] {
    return this.#records.filter((record) => record.name === name).map(({ shown }) => shown);
  }

  /** Gives the status. */
  async write(write: Write): Promise<number> {
    const name = nameOf(write.payload);
    const status = await this.#take(name, () => this.#apply(name, write));
    if (status < 300) this.#witness.confirmed(name);
    return status;
  }

  email(name: string): Promise<number> {
    return this.#take(name, () => {
      this.#story.tell('its email is sent', name);
      this.#witness.emailing(name);
      this.emailed.add(name);
      return 202;
    });
  }

  async read(isWanted: (record: Shown, storedAt: number) => boolean): Promise<Shown[]> {
    const now = this.#time.now();
    if (now < this.readsFailUntil) throw new ReadFailed('HTTP 500 from the destination');
    const found = this.#records.flatMap(({ name, shown, earlier, storedAt, visibleAt }) => {
      if (!isWanted(shown, storedAt)) return [];
      if (visibleAt > now) this.#witness.hid(name, now - storedAt);
      return (visibleAt > now ? earlier : shown) ?? [];
    });
    await this.#time.sleep(this.latencyMs);
    return found.map((record) => ({ ...record }));
  }

  /** By a person there, or by a fault of its own. Reads show it at once. */
  alter(name: string, what: string, change: (records: Shown[]) => Shown[]): void {
    const before = this.#records.filter((record) => record.name === name);
    const now = this.#time.now();
    const after = change(this.held(name)).map((shown, at) => ({
      name,
      shown: at < before.length ? shown : { ...shown, id: ++this.#lastId },
      storedAt: (before[at] ?? before[0])?.storedAt ?? now,
      visibleAt: now,
    }));
    this.#records = [...this.#records.filter((record) => record.name !== name), ...after];
    this.#story.tell(what, name);
    this.#witness.changed(name, now);
  }

  endFaults(): void {
    this.slowIndex.until = this.refusal.until = this.readsFailUntil = 0;
    this.stumbles = [];
    this.onLanding = undefined;
  }

  async #take(name: string, apply: () => number): Promise<number> {
    if (this.#time.now() < this.refusal.until) {
      this.#story.tell(`a write is answered ${this.refusal.status}`, name);
      return this.refusal.status;
    }
    const stumble = this.stumbles.shift();
    if (stumble) this.#story.tell(`a write leaves, and the destination ${stumble}`, name);
    this.underWay.push(name);
    await this.#time.sleep(stumble === 'stores after the timeout' ? TIMEOUT_MS + SECOND : this.latencyMs);
    this.underWay.splice(this.underWay.indexOf(name), 1);
    if (stumble === 'answers 500') return 500;
    const status = apply();
    if (stumble === 'answers 201 and loses it' && status === 201) this.alter(name, 'lost', (all) => all.slice(0, -1));
    const { onLanding } = this;
    this.onLanding = undefined;
    onLanding?.();
    return stumble === 'stores, then answers 502' ? 502 : status;
  }

  #apply(name: string, write: Write): number {
    const { payload, idempotencyKey } = write;
    const now = this.#time.now();
    const remembered = idempotencyKey === undefined ? undefined : this.#answers.get(idempotencyKey);
    if (remembered && now < remembered.until) {
      this.#story.tell(`a write's Idempotency-Key is known, and gets its ${remembered.status} again`, name);
      return remembered.status;
    }
    const status = typeof payload.order === 'number' && payload.vat ? this.#store(name, write) : 422;
    if (status >= 400) this.#story.tell(`a write is refused with ${status}`, name);
    if (idempotencyKey) this.#answers.set(idempotencyKey, { status, until: status < 300 ? now + DAY : Infinity });
    return status;
  }

  #store(name: string, { payload, as }: Write): number {
    const now = this.#time.now();
    const visibleAt = now + (now < this.slowIndex.until ? this.slowIndex.lagMs : this.lagMs);
    const record = this.#records.find((each) => (as === 'upsert' ? each.name === name : each.shown.id === as));
    if (!record && typeof as === 'number') return 404;
    this.#story.tell(`${record ? 'overwritten' : 'stored'}: version ${payload.version}, total ${payload.total}`, name);
    this.#witness.changed(name, visibleAt);
    this.everHeld.set(name, Math.max(payload.version, this.everHeld.get(name) ?? 0));
    if (!record) {
      this.#witness.creating(name, this.held(name).length);
      this.#records.push({ name, shown: { ...payload, id: ++this.#lastId }, storedAt: now, visibleAt });
      return 201;
    }
    if (record.name !== name) this.#story.fail(1, `its update overwrote ${record.name}`, name);
    this.#witness.overwriting(name, record.shown.version, payload.version);
    if (record.visibleAt <= now) record.earlier = record.shown;
    record.shown = { ...payload, id: record.shown.id };
    record.visibleAt = visibleAt;
    return 200;
  }
}
