import type { Consent } from '../apis/index.ts';
import { RefloatError } from '../core/errors.ts';
import { parseOptions } from '../core/schema.ts';
import { type Worded, worded } from '../core/sentences/index.ts';
import { SECOND, parseDuration } from '../core/units.ts';
import type { AddFileOptions, FileAdded } from '../engine/intake/add-file.ts';
import { type AddOneOptions, type AddOptions, type Added, addPayloads } from '../engine/intake/adding.ts';
import { Callbacks } from '../engine/delivery/callbacks.ts';
import { applySetUps } from '../engine/ledger/config-changes.ts';
import { startChores } from '../engine/upkeep/chores.ts';
import { flowNamed } from '../engine/flows.ts';
import { type Paused, type Resumed, pause, resume } from '../engine/holds.ts';
import { housekeeping } from '../engine/upkeep/housekeeping.ts';
import { cancelKey, listJobs, showJob } from '../engine/jobs.ts';
import { startSchedules } from '../engine/intake/scheduler.ts';
import { readStatus } from '../engine/status.ts';
import type { BackedUp, EraseQuery, Erasure } from '../engine/upkeep/index.ts';
import { Worker } from '../engine/delivery/worker.ts';
import { currentCommit } from '../io/git.ts';
import { currentUser } from '../io/machine.ts';
import type { Paging } from '../recovery/records.ts';
import { searchFlows, storyOf } from '../recovery/story.ts';
import { type Admin, type AdminOptions, createAdmin } from '../server/admin/index.ts';
import { adminToken, requireStrong } from '../server/admin/members.ts';
import { LongWork } from '../server/admin/tasks.ts';
import { type Hooks, createHooks } from '../server/hooks.ts';
import type { ServerContext } from '../server/context.ts';
import type { JobQuery } from '../store/ops/search.ts';
import type { HistoryOptions } from '../trial/history/index.ts';
import type { Samples } from '../trial/samples.ts';
import type { TryOptions } from '../trial/try.ts';
import { type OwnEngine, openEngine } from './engine.ts';
import { type InEnglish, inEnglish } from './english.ts';
import type { Duration, Flows, Host, Key, PayloadOf, RefloatOptions } from './options.ts';
import { type Parts, buildParts } from './parts.ts';
import { type Settings, rootSchema } from './schemas.ts';
import { serve, type Serving, type StartOptions } from './serve.ts';
import type {
  Doctor,
  FlowReport,
  FlowReportOptions,
  HistoryTrial,
  JobPage,
  JobView,
  Recovery,
  Status,
  Story,
  Trial,
} from './types.ts';

export interface Signed {
  /** For the history. The default is the user that the process runs as. */
  who?: string | undefined;
  reason?: string | undefined;
}

const DEFAULT_GRACE_MS = 20 * SECOND;

/** Flows on an open store. Adding and inspecting work at once; delivery begins with `start`. */
export class Refloat<Defined extends Flows = Flows> {
  readonly engine: OwnEngine;
  readonly settings: Settings;
  readonly #parts: Parts;
  readonly #host: Host;
  readonly #callbacks: Callbacks | undefined;
  readonly recovery: Recovery;
  readonly doctor: Doctor;
  readonly relays: InEnglish<Parts['relays']>;
  readonly guard: InEnglish<Parts['guard']>;
  /** The webhook, callback, pull and relay routes, to mount in a server of your own. */
  readonly hooks: Hooks;
  /** @internal */
  readonly context: ServerContext;
  /** @internal */
  beforeClose: (() => Promise<void>) | undefined;
  /** @internal Its long work has been handed on, and outlives it. */
  isReplaced = false;
  #stopBackground: (() => Promise<void>)[] = [];
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  /** @internal */
  constructor(engine: OwnEngine, settings: Settings, parts: Parts, host: Host, callbacks: Callbacks | undefined) {
    this.engine = engine;
    this.settings = settings;
    this.#parts = parts;
    this.#host = host;
    this.#callbacks = callbacks;
    this.recovery = inEnglish(parts.recovery);
    this.doctor = inEnglish(parts.doctor);
    this.relays = inEnglish(parts.relays);
    this.guard = parts.guard && inEnglish(parts.guard);
    const { check, environment = process.env } = host;
    this.context = { engine, ...parts, callbacks, check, environment, access: settings.access, work: new LongWork() };
    this.hooks = createHooks(this.context);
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
    return (await import('../engine/intake/add-file.ts')).addFile(
      this.engine,
      flowNamed(this.engine, flow),
      path,
      options,
    );
  }

  /**
   * What the flow would send for some payloads, a file or a stored job. Nothing is stored or sent.
   *
   * @example const { items } = await app.try('invoices', { payloads: [order] });
   */
  async try(flow: keyof Defined & string, samples: Samples, options?: TryOptions): Promise<Trial> {
    const { trySamples } = await import('../trial/try.ts');
    return worded(await trySamples(this.engine, flowNamed(this.engine, flow), samples, options));
  }

  /** Runs the flow over its newest stored jobs, and says which it would now send differently. */
  async tryHistory(flow: keyof Defined & string, options: HistoryOptions): Promise<HistoryTrial> {
    const { tryHistory } = await import('../trial/history/index.ts');
    return worded(await tryHistory(this.engine, flowNamed(this.engine, flow), options));
  }

  /** Returns false unless the key's job was still waiting. A cancelled key can be added again. */
  cancel(flow: keyof Defined & string, key: Key, { who = currentUser() }: Signed = {}): Promise<boolean> {
    return cancelKey(this.engine, flow, key, who);
  }

  /** Resolves once no worker will start another of the flow's jobs. Intake goes on. */
  pause(flow: keyof Defined & string, { who = currentUser(), reason }: Signed = {}): Promise<Worded<Paused>> {
    return pause(this.engine, flow, { who, reason }).then(worded);
  }

  resume(flow: keyof Defined & string, { who = currentUser() }: Signed = {}): Promise<Worded<Resumed>> {
    return resume(this.engine, flow, { who }).then(worded);
  }

  status(): Promise<Status> {
    return readStatus(this.engine).then(worded);
  }

  jobs(query: JobQuery): Promise<JobPage> {
    return listJobs(this.engine, query).then(worded);
  }

  job(id: number): Promise<JobView> {
    return showJob(this.engine, id).then(worded);
  }

  /** One key in every flow: its jobs with what each attempt sent and was answered, and its open differences. */
  story(key: Key): Promise<Story> {
    return storyOf(this.engine, key).then(worded);
  }

  /** Searches every flow for a text. `limit` is for each flow. */
  search(query: Paging & { text: string }): Promise<JobPage> {
    return searchFlows(this.engine, query).then(worded);
  }

  /**
   * A page about a period, for a client or an accountant. It reads both ends, and changes nothing.
   *
   * @example const { html } = await app.report('invoices', { from: Date.parse('2027-01-01') });
   */
  async report(flow: keyof Defined & string, options: FlowReportOptions): Promise<FlowReport> {
    const { reportOnFlow } = await import('../recovery/flow-report/index.ts');
    return worded(await reportOnFlow(this.context, flow, { ...options, who: options.who ?? currentUser() }));
  }

  /** Asks for consent to use one of the `apis`: show `url` to a person, and give `finish` the address they end on. */
  connect(api: string): Promise<Consent> {
    return this.engine.apis.connect(api);
  }

  /** Writes a consistent copy of the store to a new file, while it runs. */
  async backup(file: string): Promise<BackedUp> {
    return (await import('../engine/upkeep/index.ts')).backup(this.engine, file);
  }

  /** Removes one customer's payloads for good, and keeps their keys. */
  async erase(query: EraseQuery, { who = currentUser() }: Signed = {}): Promise<Erasure> {
    return (await import('../recovery/incident/report-files.ts')).eraseWithReports(this.engine, query, { who });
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
    requireStrong(adminToken(this.context));
    const admin = await createAdmin(this.context, options);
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
    const engine = this.engine;
    const settings = this.settings;
    const parts = this.#parts;
    const host = this.#host;
    const callbacks = this.#callbacks;
    const sources = [...engine.sources.values()]
      .filter(({ sender }) => sender && role !== 'worker')
      .map(({ name }) => name);
    const destinations = only?.map((name) => flowNamed(engine, name).destination);
    // Workers come to `listen`, so a process that only receives still hands their jobs over.
    const flows = [...engine.flows.values()].filter(
      ({ destination }) =>
        (role !== 'intake' || destination.policy.isPulled) && (destinations?.includes(destination) ?? true),
    );
    const worker = new Worker(engine, {
      flows,
      sources,
      callbacks,
      commit: await currentCommit(engine.baseDir),
      configHash: host.config?.hash,
    });
    await applySetUps(engine);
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
    const closeWork = () => (this.isReplaced ? undefined : this.context.work.close());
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
    const needsCallbacks = [...engine.flows.values()].some(({ destination }) => destination.hasCallback);
    return new Refloat(engine, settings, parts, host, needsCallbacks ? await Callbacks.open(engine) : undefined);
  } catch (error) {
    await engine.close();
    throw error;
  }
}
