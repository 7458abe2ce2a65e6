import type { Clock } from '../core/ports/runtime.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { raise, trouble } from './alerts.ts';
import { type Step, chainOf, nextToStart } from './chain.ts';
import { deadEndOf } from './dead-end.ts';
import type { Found, Inventory, Sighting } from './inventory.ts';
import { plainName, protectionOf } from './names.ts';
import type { Policy } from './policy.ts';
import { type Verdict, countRelapse, startSettling, weigh } from './pressure.ts';
import { batteryBlindness, blindness, type Readings } from './readings.ts';
import type { Claim, State } from './state.ts';
import { forgetOldTries, LAST_STEP, MOST_TRIES, noteTries, passedOverUntil, triesAt, type Action } from './tries.ts';
import { type NamedStep, describeInterruption, describePressure, describeReturn, describeStep } from './wording.ts';

/** A stop that failed or was interrupted may still go through for this long. */
const LATE_STOP_MS = 3 * MINUTE;
const BLIND_ALERT_AFTER_MS = 2 * MINUTE;

export interface Surroundings {
  clock: Pick<Clock, 'now'>;
  inventory: Pick<Inventory, 'find' | 'turn'>;
  /** The services that the guard runs in. */
  self: readonly string[];
  /** The service that triggers its rounds. */
  drivenBy?: string | undefined;
  /** Makes the state durable. It is called before each action, so that a crash forgets nothing that was stopped. */
  save(): Promise<void>;
  /** Sends the alerts that wait, and then runs the operator's own command. Gives the reason if that fails. */
  runLastStep?: (() => Promise<Text | undefined>) | undefined;
}

export function chainFor(policy: Policy, { self, drivenBy }: Pick<Surroundings, 'self' | 'drivenBy'>): Step[] {
  return chainOf(policy, drivenBy ? [drivenBy, ...self] : self);
}

export function isAmong(service: string, names: readonly (string | undefined)[]): boolean {
  return names.some((name) => name && plainName(name) === plainName(service));
}

/** Why a service that the policy lists must be left running after all. */
export function refusalOf({ service }: Found, policy: Policy): Text | undefined {
  const dragged = service.alsoStops?.find((name) => protectionOf(name, policy.neverDegrade));
  return service.refusal ?? (dragged && say('guard.wouldDrag', { service: dragged }));
}

/** Weighs one set of readings and takes at most one step, up or down the chain. */
export class Round {
  readonly #policy: Policy;
  readonly #state: State;
  readonly #around: Surroundings;
  #sightings = new Map<string, Sighting>();

  constructor(policy: Policy, state: State, around: Surroundings) {
    this.#policy = policy;
    this.#state = state;
    this.#around = around;
  }

  get #now(): number {
    return this.#around.clock.now();
  }

  async play(readings: Readings): Promise<void> {
    const policy = this.#policy;
    const state = this.#state;
    Object.assign(state, readings);
    const verdict = weigh(policy, state, this.#now);
    forgetOldTries(state, this.#now);
    state.needsWatchdog = this.#noteBlindness();

    const isShedding = verdict.pressure.length > 0;
    const unreachable = await this.#look(isShedding ? policy.tiers.flatMap((tier) => tier.services) : []);
    this.#reviewClaims();

    if (isShedding) await this.#shed(verdict, unreachable);
    else if (verdict.mayRestore) await this.#restore();
    if (!state.isPressed) this.#endPressure();
  }

  #endPressure(): void {
    const state = this.#state;
    delete state.troubles.self;
    delete state.tries[LAST_STEP];
    state.helpless = undefined;
    state.failures = state.failures.filter(({ action }) => action !== 'stop');
  }

  #noteBlindness(): Text | undefined {
    const state = this.#state;
    const lasting = (reason: Text | undefined, since: 'blindSince' | 'noBatterySince') => {
      state[since] = reason ? (state[since] ?? this.#now) : undefined;
      return this.#now - (state[since] ?? this.#now) >= BLIND_ALERT_AFTER_MS ? reason : undefined;
    };
    const blind = blindness(state);
    trouble(state, this.#now, 'readings', say('guard.noReadings'), lasting(blind, 'blindSince'));
    // A UPS often misses a poll or two, so the watchdog is not called in at once.
    const noBattery = lasting(blind ? undefined : batteryBlindness(this.#policy, state), 'noBatterySince');
    trouble(state, this.#now, 'battery', say('guard.seesNoBattery'), noBattery);
    return blind ?? noBattery;
  }

  /** Looks up these services and all that the guard stopped. Gives the reason if some could not be. */
  async #look(services: string[]): Promise<Text | undefined> {
    const places = new Map<string, string | undefined>(services.map((service) => [service, undefined]));
    for (const { service, place } of this.#state.stopped) places.set(service, place);
    const sightings = [...places].map(
      async ([name, place]) => [name, await this.#around.inventory.find(name, place)] as const,
    );
    this.#sightings = new Map(await Promise.all(sightings));
    const reason = [...this.#sightings.values()].find((sighting) => sighting.kind === 'unknown')?.reason;
    if (reason || services.length > 0 || !this.#state.isPressed) {
      trouble(this.#state, this.#now, 'services', say('guard.unreachable'), reason);
    }
    return reason;
  }

  /** Whoever started a stopped service again has taken it over. */
  #reviewClaims(): void {
    const state = this.#state;
    state.stopped = state.stopped.filter((claim) => {
      // With `restore`, an alert tells of it when its turn comes.
      if (this.#sightings.get(claim.service)?.kind === 'missing' && !this.#policy.restore) return false;
      if (this.#running(claim.service)) return !claim.isConfirmed && this.#now - claim.at < LATE_STOP_MS;
      claim.isConfirmed ||= this.#sightings.get(claim.service)?.kind !== 'unknown';
      return true;
    });
    const isDown = (name: string) => state.stopped.some(({ service, isConfirmed }) => service === name && isConfirmed);
    const wasSeenDown = (name: string) => this.#sightings.get(name)?.kind === 'found' && !this.#running(name);
    state.failures = state.failures.filter(({ action, service }) =>
      action === 'start' ? isDown(service) : !wasSeenDown(service),
    );
  }

  #running(service: string): Found | undefined {
    const sighting = this.#sightings.get(service);
    return sighting?.kind === 'found' && sighting.service.isRunning ? sighting : undefined;
  }

  async #shed(verdict: Verdict, unreachable: Text | undefined): Promise<void> {
    const { pressure, isEmergency } = verdict;
    const policy = this.#policy;
    const state = this.#state;
    const isLeft = (service: string) => this.#running(service) && !passedOverUntil(state, 'stop', service);
    const [step, ...later] = chainFor(policy, this.#around)
      .filter(({ needsEmergency }) => isEmergency || !needsEmergency)
      .filter(({ services }) => services.some(isLeft));
    // Only what stopped a service starts it again, and the guard could not do that for itself.
    if (!step || step.services.some((service) => isAmong(service, this.#around.self))) {
      return this.#endOfChain(verdict, step?.services, unreachable);
    }

    countRelapse(policy, state, this.#now);
    const missing = step.services.filter((service) => this.#sightings.get(service)?.kind === 'missing');
    const context = [describePressure(policy, state, pressure), describeReturn(policy, state, pressure)];
    if (missing.length > 0) context.push(say('guard.notFound', { services: missing }));
    if (later.length === 0) context.push(say(isEmergency ? 'guard.nothingElse' : 'guard.nothingElseYet'));
    await this.#step('stop', step, step.services.filter(isLeft), context, (name) => this.#stop(name, step, pressure));
  }

  async #endOfChain(verdict: Verdict, itself: string[] | undefined, unreachable: Text | undefined): Promise<void> {
    const state = this.#state;
    const isLastStep = verdict.lastStep.length > 0;
    const { runLastStep } = this.#around;
    if (isLastStep && runLastStep && !passedOverUntil(state, 'stop', LAST_STEP)) {
      await this.#takeLastStep(verdict.lastStep, runLastStep);
    }
    const { handOver, ...helpless } = deadEndOf(this.#policy, state, verdict, {
      itself,
      unreachable,
      findsNone: [...this.#sightings.values()].every(({ kind }) => kind === 'missing'),
      hasLastStep: runLastStep !== undefined,
    });
    // A health check that passed would keep the watchdog idle too, and nobody would act.
    if (handOver) state.needsWatchdog = helpless.why;
    // Otherwise the alert of a step, or of the services being out of reach, has told of this pressure.
    const isUntold = state.settledAt <= Math.min(...Object.values(state.pastSince)) && !unreachable;
    if (handOver === 'aloud') trouble(state, this.#now, 'self', say('guard.handsOver'), helpless.why);
    else if (isUntold && !state.helpless) {
      const message = paragraph(helpless.why, helpless.advice);
      raise(state, this.#now, {
        level: helpless.isUrgent ? 'critical' : 'warning',
        title: say('guard.helpless'),
        message,
      });
    }
    state.helpless = helpless;
  }

  async #takeLastStep(signals: string[], run: () => Promise<Text | undefined>): Promise<void> {
    const state = this.#state;
    const message = describePressure(this.#policy, state, signals, 'lastStep');
    const tries = triesAt(state, 'stop', LAST_STEP) + 1;
    raise(state, this.#now, { level: 'critical', title: say('guard.takesLastStep'), message });
    // Written down as done first, since the command may well end this process.
    noteTries(state, 'stop', LAST_STEP, MOST_TRIES, this.#now);
    startSettling(this.#policy, state, this.#now);
    await this.#around.save();
    const failure = await run();
    this.#noteFailure('stop', LAST_STEP, failure);
    if (!failure) return;
    noteTries(state, 'stop', LAST_STEP, tries, this.#now);
    raise(state, this.#now, { level: 'critical', title: say('guard.lastStepFailed'), message: failure });
  }

  async #stop(service: string, { tier, rank }: Step, causes: string[]): Promise<Text | undefined> {
    const found = this.#running(service);
    const refusal = found && refusalOf(found, this.#policy);
    if (!found || refusal) return refusal;
    const claim = { service, place: found.place, tier, rank, at: this.#now, causes, isConfirmed: false };
    this.#state.stopped = [...this.#state.stopped.filter((other) => other.service !== service), claim];
    noteTries(this.#state, 'stop', service, triesAt(this.#state, 'stop', service) + 1, this.#now);
    await this.#around.save();
    const failure = await this.#around.inventory.turn(service, found, 'stop');
    claim.isConfirmed = !failure;
    if (!failure) this.#state.helpless = undefined;
    return failure;
  }

  async #restore(): Promise<void> {
    const state = this.#state;
    const isReady = ({ service, isConfirmed }: Claim) =>
      isConfirmed && this.#sightings.get(service)?.kind !== 'unknown' && !passedOverUntil(state, 'start', service);
    const claims = nextToStart(state.stopped.filter(isReady));
    if (!claims[0]) return;
    const context = [say('guard.calmFor', { ms: this.#now - (state.calmSince ?? this.#now) })];
    const services = claims.map((claim) => claim.service);
    await this.#step('start', { tier: claims[0].tier }, services, context, (service) => this.#start(service));
    state.restoredAt = this.#now;
  }

  async #start(service: string): Promise<Text | undefined> {
    const sighting = this.#sightings.get(service);
    await this.#around.save();
    const isThere = sighting?.kind === 'found';
    const failure = isThere ? await this.#around.inventory.turn(service, sighting, 'start') : say('guard.gone');
    if (isThere && failure) return failure;
    this.#state.stopped = this.#state.stopped.filter((claim) => claim.service !== service);
    delete this.#state.tries[service];
    return failure;
  }

  async #step(
    action: Action,
    tier: NamedStep,
    services: string[],
    context: Text[],
    turn: (service: string) => Promise<Text | undefined>,
  ): Promise<void> {
    const policy = this.#policy;
    const state = this.#state;
    // These words go out only if the process ends before the step does.
    const reword = raise(state, this.#now, describeInterruption(action, tier, services, context));
    const failures = new Map<string, Text | undefined>();
    for (const service of services) {
      startSettling(policy, state, this.#now);
      const startedAt = this.#now;
      const failure = await turn(service);
      failures.set(service, failure);
      this.#noteFailure(action, service, failure);
      if (failure) noteTries(state, action, service, MOST_TRIES, this.#now);
      else state.tookMs[action][service] = Math.max(0, this.#now - startedAt);
    }
    startSettling(policy, state, this.#now);
    reword(describeStep(action, tier, failures, context));
  }

  #noteFailure(action: Action, service: string, reason: Text | undefined): void {
    const state = this.#state;
    state.failures = state.failures.filter((earlier) => earlier.service !== service);
    if (reason) state.failures.push({ service, action, reason, at: this.#now });
  }
}
