import { once } from 'node:events';
import { rename } from 'node:fs/promises';
import { type IncomingMessage, type Server, type ServerResponse, createServer } from 'node:http';
import { resolve } from 'node:path';
import { RefloatError, messageOf, textOf } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { type Text, inWords, mapWords, paragraph, say } from '../core/sentences/index.ts';
import { sleep } from '../io/clock.ts';
import { raise, sendAlerts, trouble } from './alerts.ts';
import { finding } from './findings.ts';
import { runLastStep } from './last-step.ts';
import { nextRoundAt } from './pace.ts';
import type { Parts } from './parts.ts';
import type { Policy } from './policy.ts';
import { takeReadings } from './readings.ts';
import { Round, isAmong } from './round.ts';
import { route } from './routes.ts';
import { readState, whileLocked, writeState } from './state-file.ts';
import { type Notice, type State, emptyState } from './state.ts';
import { type GuardHealth, type GuardStatus, healthOf, lastGoodPolicy, statusOf } from './status.ts';

/** A timer may fire a moment early by the wall clock, and its reading would then just miss being due. */
const TIMER_MARGIN_MS = 5;

export interface RoundResult extends GuardStatus {
  /** What this round raised. */
  alerts: Notice[];
}

export class Guard {
  readonly #parts: Parts;
  readonly #path: string;
  #state: State = emptyState();
  #policy: Policy | undefined;
  /** The file is behind what is in memory, so it must not be read back. */
  #isUnsaved = false;
  #isImpatient = false;
  #running: Promise<RoundResult> | undefined;
  #cancelTimer: (() => void) | undefined;
  #timerAt = 0;
  /** Started, with its first round yet to end. */
  #isStarting = false;
  #server: Server | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#path = resolve(parts.baseDir, parts.settings.state);
  }

  /** Opens `listen` if it is set, runs a round in the background, and keeps the rounds going. */
  async start(): Promise<void> {
    const { settings, dryRun, places, log } = this.#parts;
    this.#parts.reopen();
    this.#isStarting = true;
    if (places.length === 0) log.warn({}, 'The guard will stop nothing, since guard.services is empty');
    // A dry run protects nothing, so it must not tell the watchdog that all is well.
    if (settings.listen && !dryRun) await this.#listen(settings.listen);
    log.info({ places, dryRun }, 'The guard is watching');
    this.#tick(true);
  }

  /** Ends the round in progress. What it had stopped is remembered, and it can be started again. */
  async stop(): Promise<void> {
    this.#cancelTimer?.();
    this.#parts.abort();
    await this.#running?.catch(() => {});
    this.#server?.close().closeAllConnections();
    await this.#parts.close();
  }

  /** Reads the host and takes at most one step. A call during a round joins it. */
  round(): Promise<RoundResult> {
    this.#running ??= this.#lockedRound().finally(() => {
      this.#running = undefined;
      this.#isStarting = false;
    });
    return this.#running;
  }

  /** In a dry run: the step that would be taken if the present readings lasted. */
  preview(): Promise<RoundResult> {
    this.#isImpatient = this.#parts.dryRun;
    return this.round();
  }

  /** After a single round: if that stopped what triggers the rounds, runs them until it is back. */
  async standIn(): Promise<void> {
    const { clock, settings, limits, dryRun } = this.#parts;
    while (this.#isStandingIn && this.#policy?.restore && !dryRun) {
      await sleep(clock, settings.every, limits.signal);
      await this.#loggedRound();
    }
  }

  /** The guard has stopped what triggers its rounds, and so has to drive itself until that is back. */
  get #isStandingIn(): boolean {
    return this.#state.stopped.some(({ service }) => isAmong(service, [this.#parts.settings.drivenBy]));
  }

  /** As this process last saw things. */
  status(): GuardStatus {
    return statusOf(this.#state, this.#policy, this.#parts.settings, this.#parts.clock.now());
  }

  /** As things stand, whichever process runs the rounds. */
  async currentStatus(): Promise<GuardStatus> {
    const { settings, clock } = this.#parts;
    const status = await this.#newerState().then(
      (stored) => (stored ? statusOf(stored, lastGoodPolicy(stored), settings, clock.now()) : this.status()),
      (error: unknown) => {
        const unreadable = finding('guard-unreadable', 'warning', textOf(error), say('guard.letStateBeRead'));
        return { ...this.status(), findings: [unreadable] };
      },
    );
    // That no round has run of late is no news while one is running.
    const isNews = ({ code }: Finding) => !this.#isStarting || !['guard-stalled', 'guard-not-seen'].includes(code);
    return { ...status, findings: status.findings.filter(isNews) };
  }

  /** What the file holds, if another process has moved it on. */
  async #newerState(): Promise<State | undefined> {
    const { settings, clock } = this.#parts;
    const { aliveAt = -Infinity } = this.#state;
    if (this.#isUnsaved || clock.now() - aliveAt < settings.every) return undefined;
    const stored = await readState(this.#path);
    return (stored?.aliveAt ?? -Infinity) > aliveAt ? stored : undefined;
  }

  health(): GuardHealth {
    return healthOf(this.#state, this.#parts.settings, this.#parts.clock.now());
  }

  /** Answers `GET /guard/health` and `POST /guard/round`. False for any other path. */
  readonly handle = (request: IncomingMessage, response: ServerResponse): boolean =>
    route(this, this.#parts.settings.token, this.#parts.language, request, response);

  async #listen({ host, port }: { host: string; port: number }): Promise<void> {
    this.#server = createServer((request, response) => this.handle(request, response) || response.writeHead(404).end());
    await once(this.#server.listen(port, host), 'listening').catch((cause: unknown) => {
      throw new RefloatError('cannot_listen', `The guard cannot listen: ${messageOf(cause)}`, { cause });
    });
  }

  #tick(isFirst = false): void {
    const { settings, dryRun } = this.#parts;
    this.#tickIn(settings.every);
    if (this.#running || (settings.drivenBy && !isFirst && !dryRun && !this.#isStandingIn)) return;
    void this.#loggedRound().then(() => this.#hurry());
  }

  #tickIn(ms: number): void {
    const { clock } = this.#parts;
    this.#cancelTimer?.();
    this.#timerAt = clock.now() + ms;
    this.#cancelTimer = clock.after(ms, () => this.#tick());
  }

  /** Moves the next round to when a step could be due. */
  #hurry(): void {
    const { clock, limits } = this.#parts;
    if (!this.#policy || limits.signal.aborted) return;
    const now = clock.now();
    const at = nextRoundAt(this.#policy, this.#state, now, this.#timerAt);
    if (at !== this.#timerAt) this.#tickIn(at - now + TIMER_MARGIN_MS);
  }

  async #loggedRound(): Promise<void> {
    const { log, limits } = this.#parts;
    await this.round().catch((error: unknown) => {
      if (!limits.signal.aborted) log.error({ reason: messageOf(error) }, 'A round of the guard failed');
    });
  }

  async #lockedRound(): Promise<RoundResult> {
    const { dryRun, limits } = this.#parts;
    limits.signal.throwIfAborted();
    let alerts: Notice[] = [];
    const work = async () => void (alerts = await this.#play());
    if (dryRun) await work();
    else if (!(await whileLocked(this.#path, work))) {
      throw new RefloatError('guard_busy', say('guard.busy', { path: this.#path }));
    }
    if (!this.#policy)
      throw new RefloatError('invalid_policy', this.#state.troubles.policy ?? say('guard.noValidPolicy'));
    return { ...this.status(), alerts };
  }

  async #play(): Promise<Notice[]> {
    const { clock, gauge, inventory, limits, log, settings, redact } = this.#parts;
    const damage = await this.#recall();
    const state = this.#state;
    const known = new Set(state.history);
    if (damage) raise(state, clock.now(), { level: 'critical', title: say('guard.lostMemory'), message: damage });
    const save = () => this.#save();

    const policy = (this.#policy = await this.#loadPolicy());
    if (policy) {
      const readings = await takeReadings(gauge, policy, limits);
      const waits = this.#isImpatient && { sustainMs: 0, cpuSustainMs: 0 };
      const { lastStep } = settings;
      const run = lastStep === undefined ? undefined : () => this.#runLastStep(lastStep);
      const around = { ...settings, clock, inventory, save, runLastStep: run };
      await new Round({ ...policy, ...waits }, state, around).play(readings);
      for (const failure of state.failures) failure.reason = mapWords(failure.reason, redact);
    } else {
      state.needsWatchdog = say('guard.noValidPolicy');
    }

    const raised = state.history.filter((notice) => !known.has(notice));
    for (const notice of raised) {
      notice.message = mapWords(notice.message, redact);
      log.info({ severity: notice.level, detail: inWords(notice.message) }, inWords(notice.title));
    }
    await this.#sendAlerts();
    await save();
    return raised;
  }

  #sendAlerts(): Promise<void> {
    return sendAlerts(this.#state, this.#parts.clock.now(), { ...this.#parts, save: () => this.#save() });
  }

  async #runLastStep(command: string): Promise<Text | undefined> {
    const { baseDir, limits, dryRun, log } = this.#parts;
    if (dryRun) return undefined;
    log.warn({}, 'The guard runs guard.lastStep');
    // After a shutdown there would be nobody to send them.
    await this.#sendAlerts();
    await this.#save();
    return runLastStep(command, baseDir, limits);
  }

  /** Reads the state afresh, since `guard run --once` may have moved it on. Says so if it was lost. */
  async #recall(): Promise<Text | undefined> {
    if (this.#isUnsaved) return undefined;
    try {
      this.#state = (await readState(this.#path)) ?? this.#state;
      return undefined;
    } catch (error) {
      if (!this.#parts.dryRun) await rename(this.#path, `${this.#path}.damaged`).catch(() => {});
      const isRemembered = this.#state.aliveAt !== undefined;
      return isRemembered ? undefined : paragraph(textOf(error), say('guard.startByHand'));
    }
  }

  async #loadPolicy(): Promise<Policy | undefined> {
    const { source, clock, redact } = this.#parts;
    const state = this.#state;
    try {
      const { policy, text } = await source.load();
      state.policyText = text;
      delete state.troubles.policy;
      return policy;
    } catch (error) {
      const kept = lastGoodPolicy(state);
      const title = say(kept ? 'guard.keepsPolicy' : 'guard.hasNoPolicy');
      trouble(state, clock.now(), 'policy', title, mapWords(textOf(error), redact));
      return kept;
    }
  }

  /** A full disk is one of the things being guarded against, so the guard carries on from memory. */
  async #save(): Promise<void> {
    const { clock, dryRun } = this.#parts;
    this.#state.aliveAt = clock.now();
    this.#isUnsaved = true;
    if (dryRun) return;
    const problem = await writeState(this.#path, this.#state).then(() => undefined, messageOf);
    trouble(this.#state, clock.now(), 'state', say('guard.cannotSave'), problem);
    this.#isUnsaved = problem !== undefined;
  }
}
