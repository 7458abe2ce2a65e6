import { RefloatError } from '../core/errors.js';
import { parseOptions } from '../core/schema.js';
import { SECOND, parseDuration } from '../core/units.js';
import type { AddFileOptions, FileAdded } from '../engine/add-file.js';
import { type AddOneOptions, type AddOptions, type Added, addPayloads } from '../engine/adding.js';
import { Callbacks } from '../engine/callbacks.js';
import { startChores } from '../engine/chores.js';
import { flowNamed } from '../engine/flows.js';
import { type Paused, type Resumed, pause, resume } from '../engine/holds.js';
import { housekeeping } from '../engine/housekeeping.js';
import { type JobView, cancelKey, listJobs, showJob } from '../engine/jobs.js';
import { startSchedules } from '../engine/scheduler.js';
import { type Status, readStatus } from '../engine/status.js';
import type { BackedUp, EraseQuery, Erasure } from '../engine/upkeep/index.js';
import { Worker } from '../engine/worker.js';
import { currentCommit } from '../io/git.js';
import { currentUser } from '../io/machine.js';
import { type Admin, type AdminOptions, createAdmin } from '../server/admin/index.js';
import { adminToken, requireStrong } from '../server/admin/members.js';
import { LongWork } from '../server/admin/tasks.js';
import { type Hooks, createHooks } from '../server/hooks.js';
import type { Site } from '../server/site.js';
import type { JobPage, JobQuery } from '../store/ops/search.js';
import { type OwnEngine, openEngine } from './engine.js';
import type { Duration, Flows, Host, Key, PayloadOf, RefloatOptions } from './options.js';
import { type Parts, buildParts } from './parts.js';
import { type Settings, rootSchema } from './schemas.js';
import { type Serving, serve } from './serve.js';

export interface StartOptions {
  /** `intake` only receives, and `worker` only delivers. */
  role?: 'all' | 'intake' | 'worker' | undefined;
  /** Delivers only these flows, and any that share a destination with them. */
  flows?: readonly string[] | undefined;
  /** False leaves schedules, chores and the guard to other processes. */
  background?: boolean | undefined;
}

export interface Signed {
  /** For the history. The default is the user that the process runs as. */
  who?: string | undefined;
  reason?: string | undefined;
}

const DEFAULT_GRACE_MS = 20 * SECOND;

/** Flows on an open store. Adding and inspecting work at once; delivery begins with `start`. */
export class Refloat<Defined extends Flows = Flows> {
  readonly recovery: Parts['recovery'];
  readonly doctor: Parts['doctor'];
  readonly relays: Parts['relays'];
  readonly guard: Parts['guard'];
  /** The webhook, callback and relay routes, to mount in a server of your own. */
  readonly hooks: Hooks;
  /** @internal */
  readonly site: Site;
  /** @internal */
  beforeClose: (() => Promise<void>) | undefined;
  /** @internal Its long work has been handed on, and outlives it. */
  isReplaced = false;
  #stopBackground: (() => Promise<void>)[] = [];
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  /** @internal */
  constructor(
    readonly engine: OwnEngine,
    readonly settings: Settings,
    private readonly parts: Parts,
    private readonly host: Host,
    private readonly callbacks: Callbacks | undefined,
  ) {
    ({ recovery: this.recovery, doctor: this.doctor, relays: this.relays, guard: this.guard } = parts);
    const { check, environment = process.env } = host;
    this.site = { engine, ...parts, callbacks, check, environment, access: settings.access, work: new LongWork() };
    this.hooks = createHooks(this.site);
  }

  /** Resolves once the job is on disk. In a flow that splits, this is its first job. */
  async add<Name extends keyof Defined & string>(
    flow: Name,
    payload: PayloadOf<Defined[Name]>,
    options: AddOneOptions = {},
  ): Promise<Added> {
    return (await addPayloads(this.engine, flowNamed(this.engine, flow), [payload], options))[0] as Added;
  }

  /** Adds all of them or none, in one commit. */
  async addMany<Name extends keyof Defined & string>(
    flow: Name,
    payloads: Iterable<PayloadOf<Defined[Name]>>,
    options: AddOptions = {},
  ): Promise<Added[]> {
    return addPayloads(this.engine, flowNamed(this.engine, flow), payloads, { ...options, key: undefined });
  }

  /** Adds the records of a JSON, JSON Lines, CSV or xlsx file, once all of them have been checked. */
  async addFile(flow: keyof Defined & string, path: string, options?: AddFileOptions): Promise<FileAdded> {
    return (await import('../engine/add-file.js')).addFile(this.engine, flowNamed(this.engine, flow), path, options);
  }

  /** Returns false unless the key's job was still waiting. A cancelled key can be added again. */
  cancel(flow: keyof Defined & string, key: Key, { who = currentUser() }: Signed = {}): Promise<boolean> {
    return cancelKey(this.engine, flow, key, who);
  }

  /** Resolves once no worker will start another of the flow's jobs. Intake goes on. */
  pause(flow: keyof Defined & string, { who = currentUser(), reason }: Signed = {}): Promise<Paused> {
    return pause(this.engine, flow, { who, reason });
  }

  resume(flow: keyof Defined & string, { who = currentUser() }: Signed = {}): Promise<Resumed> {
    return resume(this.engine, flow, { who });
  }

  status(): Promise<Status> {
    return readStatus(this.engine);
  }

  jobs(query: JobQuery): Promise<JobPage> {
    return listJobs(this.engine, query);
  }

  job(id: number): Promise<JobView> {
    return showJob(this.engine, id);
  }

  /** Writes a consistent copy of the store to a new file, while it runs. */
  async backup(file: string): Promise<BackedUp> {
    return (await import('../engine/upkeep/index.js')).backup(this.engine, file);
  }

  /** Removes one customer's payloads for good, and keeps their keys. */
  async erase(query: EraseQuery, { who = currentUser() }: Signed = {}): Promise<Erasure> {
    return (await import('../engine/upkeep/index.js')).erase(this.engine, query, { who });
  }

  /** Begins delivering, and runs schedules and chores. It opens no port. */
  start(options: StartOptions = {}): Promise<void> {
    if (this.#stopping)
      return Promise.reject(new RefloatError('closed', 'This Refloat has been stopped. Create a new one.'));
    return (this.#starting ??= this.#start(options));
  }

  /** `start`, with webhooks on `listen` and the console on `admin`. */
  async serve(options: StartOptions = {}): Promise<Serving['urls']> {
    const serving = await serve(this, options);
    this.beforeClose = () => serving.close();
    return serving.urls;
  }

  /** The console, `/api` and `/metrics`, to mount in a server of your own. */
  async admin(options?: AdminOptions): Promise<Admin> {
    requireStrong(adminToken(this.site));
    const admin = await createAdmin(this.site, options);
    this.engine.onClose(() => admin.close());
    return admin;
  }

  /** Takes no more work, waits `grace` (20 s) for what is running, aborts the rest, saves the results and closes. */
  stop({ grace }: { grace?: Duration } = {}): Promise<void> {
    return (this.#stopping ??= this.#stop(
      grace === undefined ? DEFAULT_GRACE_MS : (parseDuration(grace) ?? DEFAULT_GRACE_MS),
    ));
  }

  async #start({ role = 'all', flows: only, background = true }: StartOptions): Promise<void> {
    const { engine, settings, parts, host, callbacks } = this;
    const sources = [...engine.sources.values()]
      .filter(({ sender }) => sender && role !== 'worker')
      .map(({ name }) => name);
    const targets = only?.map((name) => flowNamed(engine, name).target);
    const flows = [...engine.flows.values()].filter(
      ({ target }) => role !== 'intake' && (targets?.includes(target) ?? true),
    );
    const worker = new Worker(engine, {
      flows,
      sources,
      callbacks,
      commit: await currentCommit(engine.baseDir),
      configHash: host.config?.hash,
    });
    engine.worker = worker;
    await worker.start();
    if (!background) return;
    const { payloads, keys } = settings.retention;
    this.#stopBackground.push(
      startChores(engine, [...housekeeping(engine, { payloadsMs: payloads, keysMs: keys }), ...parts.chores]),
      startSchedules(engine),
    );
    if (parts.guard && role !== 'intake') {
      await parts.guard.start();
      this.#stopBackground.push(async () => parts.guard?.stop());
    }
  }

  async #stop(graceMs: number): Promise<void> {
    await this.#starting?.catch(() => {});
    const closeWork = () => (this.isReplaced ? undefined : this.site.work.close());
    const stops = [closeWork(), this.engine.worker?.stop(graceMs), ...this.#stopBackground.map((stop) => stop())];
    const outcomes = await Promise.allSettled(stops.map(async (stopped) => stopped));
    // Senders are answered for as long as possible: what they bring is on disk for the next start.
    await this.beforeClose?.();
    // A request may have started more meanwhile.
    await closeWork();
    await this.engine.close();
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }
}

/**
 * Checks the options and opens the store.
 *
 * @example
 * const app = await createRefloat({ flows: { invoices } });
 * await app.start();
 * await app.add('invoices', { id: 501 });
 */
export async function createRefloat<const Defined extends Flows>(
  options: RefloatOptions<Defined>,
  host: Host = {},
): Promise<Refloat<Defined>> {
  const settings = parseOptions(rootSchema, options);
  const engine = await openEngine(settings, host);
  try {
    const parts = await buildParts(engine, settings, host);
    const needsCallbacks = [...engine.flows.values()].some(({ target }) => target.hasCallback);
    return new Refloat(engine, settings, parts, host, needsCallbacks ? await Callbacks.open(engine) : undefined);
  } catch (error) {
    await engine.close();
    throw error;
  }
}
