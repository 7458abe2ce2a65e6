import { randomUUID } from 'node:crypto';
import { createNotifiers } from '../../connectors/notifiers.ts';
import type { Finding } from '../../core/finding.ts';
import { stringifyJson } from '../../core/json.ts';
import { worded } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import type { Chore, Engine } from '../../engine/model.ts';
import { readAcknowledgements } from '../../engine/acknowledgements.ts';
import { type Examination, inTime } from '../examine.ts';
import { storeFailure } from '../findings/store.ts';
import { createHeartbeat } from './heartbeat.ts';
import { type Outgoing, Postman } from './outbox.ts';
import { type Message, type Trouble, type Troubles, cleared, raised, review, troubleOf } from './review.ts';

const ROUND_MS = 5 * SECOND;
/** One process keeps the watch for as long as it lives, since each may see its own disk and config. */
const LEASE_MS = 20 * SECOND;
declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    alerts: State;
  }
}

const KIND = 'alerts';
const ID = 'state';
const MOST_KEPT = 200;
const FAILED_ROUNDS = 2;

interface State {
  /** Names the store's next outage, so that every process that meets it sends an alert with the same id. */
  outageId: string;
  troubles: Troubles;
  outbox: Outgoing[];
}

interface Saved {
  revision: number;
  state: State;
}

/** Held in memory, as the store cannot take it. */
interface Outage {
  id: string;
  rounds: number;
  trouble: Trouble;
  outbox: Outgoing[];
}

const newId = () => randomUUID().slice(-12);

/** Turns findings into alerts. They are written to the store before they are sent, and stay until each channel has them. */
class Watch {
  readonly #engine: Engine;
  readonly #examine: () => Promise<Examination>;
  readonly postman: Postman;
  readonly #ping: ((signal: AbortSignal) => Promise<void>) | undefined;
  readonly chore: Chore = { name: 'alerts', everyMs: ROUND_MS, everywhere: true, run: (signal) => this.#round(signal) };
  readonly #owner = randomUUID();
  #outageId = newId();
  #outage: Outage | undefined;
  #hasLease = false;
  #watchingSince: number | undefined;
  #rounds = 0;

  constructor(
    engine: Engine,
    examine: () => Promise<Examination>,
    postman: Postman,
    ping: ((signal: AbortSignal) => Promise<void>) | undefined,
  ) {
    this.#engine = engine;
    this.#examine = examine;
    this.postman = postman;
    this.#ping = ping;
    engine.onClose(async () => {
      if (this.#hasLease) await inTime(() => engine.store.takeLease(KIND, this.#owner, 0));
    });
  }

  async #round(signal: AbortSignal): Promise<void> {
    try {
      await this.#watch(signal);
    } catch (error) {
      this.#watchingSince = undefined;
      if (!signal.aborted) await this.#tellOfOutage(error, signal);
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { store } = this.#engine;
    this.#hasLease = await inTime(() => store.takeLease(KIND, this.#owner, LEASE_MS));
    const saved = await this.#endOutage(await this.#load());
    if (!this.#hasLease) this.#watchingSince = undefined;
    if (!saved || !this.#hasLease) return;
    const { verdict, checks, snapshot, failure } = await this.#examine();
    if (!snapshot) throw failure;

    const { findings, at: now } = verdict;
    const { troubles, messages } = review(saved.state.troubles, {
      findings,
      checks,
      now,
      acknowledgements: await inTime(() => readAcknowledgements(store)),
      watchingSince: (this.#watchingSince ??= now),
      ownerOf: (finding) => this.#ownerOf(finding),
    });
    // A process that ended during an outage has used the id, and a channel would drop the next alert as its copy.
    // Any process that lived through it has queued its all-clear by now.
    const outageId = ++this.#rounds === FAILED_ROUNDS ? newId() : saved.state.outageId;
    const fresh = messages.map((message) => this.#address(message, newId()));
    const queued = await this.#save(saved, {
      outageId,
      troubles,
      outbox: [...saved.state.outbox, ...fresh].slice(-MOST_KEPT),
    });
    this.#outage = undefined;
    if (!queued) return;
    for (const { level, title } of fresh)
      this.#engine.log.info({ alert: title, severity: level }, 'An alert was raised');
    const outbox = await this.postman.send(queued.state.outbox, fresh, signal);
    await this.#save(queued, { outbox });
    if (outbox.length === 0 && (verdict.level === 'green' || verdict.level === 'notice')) await this.#ping?.(signal);
  }

  async #tellOfOutage(error: unknown, signal: AbortSignal): Promise<void> {
    const { owner, clock } = this.#engine;
    const findings = [storeFailure('store-down', error)];
    const id = this.#outageId;
    const outage = (this.#outage ??= { id, rounds: 0, trouble: troubleOf(findings, owner, clock.now()), outbox: [] });
    if (++outage.rounds === FAILED_ROUNDS) outage.outbox = [this.#address(raised(outage.trouble, findings), outage.id)];
    // Sent as a retry, so that a channel which can tell drops the copy of another machine.
    outage.outbox = await this.postman.send(outage.outbox, [], signal);
  }

  /** The first process to reach the store again queues the all-clear for all of them. */
  async #endOutage(saved: Saved | undefined): Promise<Saved | undefined> {
    const outage = this.#outage;
    if (!this.#hasLease && outage && outage.rounds < FAILED_ROUNDS) this.#outage = undefined;
    if (!saved || !outage || outage.rounds < FAILED_ROUNDS) return saved;
    await inTime(() => this.#engine.store.snapshot());
    const allClear = this.#address(cleared(outage.trouble, this.#engine.clock.now()), newId());
    const changes = { outageId: newId(), outbox: [...saved.state.outbox, ...outage.outbox, allClear] };
    const ended = saved.state.outageId === outage.id ? await this.#save(saved, changes) : saved;
    if (ended) this.#outage = undefined;
    return ended;
  }

  async #load(): Promise<Saved | undefined> {
    const [record] = await inTime(() => this.#engine.store.getRecords(KIND, [ID]));
    if (!record) return this.#save({ revision: 0, state: { outageId: this.#outageId, troubles: {}, outbox: [] } }, {});
    this.#outageId = record.data.outageId;
    return { revision: record.revision, state: record.data };
  }

  /** Undefined if another process has written since. */
  async #save(saved: Saved, changes: Partial<State>): Promise<Saved | undefined> {
    const { revision } = saved;
    const state = { ...saved.state, ...changes };
    if (revision > 0 && stringifyJson(state) === stringifyJson(saved.state)) return saved;
    if (!(await inTime(() => this.#engine.store.swapRecord(KIND, ID, revision, state)))) return undefined;
    this.#outageId = state.outageId;
    return { revision: revision + 1, state };
  }

  #address(message: Message, id: string): Outgoing {
    return {
      ...worded(message, this.#engine.language),
      id: `refloat-${id}`,
      channels: [...this.postman.notifiers.keys()],
    };
  }

  #ownerOf({ flow, subject }: Finding): string | undefined {
    const { flows, owner } = this.#engine;
    const concerned = [...flows.values()].filter(({ name, source }) =>
      flow ? name === flow : source && source.name === subject,
    );
    return [...new Set(concerned.flatMap((each) => each.owner ?? []))].join(', ') || owner;
  }
}

/** Checks the `alerts` section. It connects to nothing. */
export async function createWatch(
  engine: Engine,
  section: Record<string, unknown>,
  examine: () => Promise<Examination>,
) {
  const context = engine.contextFor('alerts');
  const notifiers = await createNotifiers(section, context);
  for (const notifier of notifiers.values()) engine.onClose(() => notifier.close?.());
  const ping = section.heartbeat === undefined ? undefined : createHeartbeat(section.heartbeat, context);
  return new Watch(engine, examine, new Postman(engine, notifiers), ping);
}
