import type { Clock } from '../core/ports/runtime.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { raise, trouble } from './alerts.ts';
import { type Step, chainOf, nextToStart } from './chain.ts';
import type { Found, Inventory, Sighting } from './inventory.ts';
import { plainName, protectionOf } from './names.ts';
import type { Policy } from './policy.ts';
import { type Verdict, countRelapse, startSettling, weigh } from './pressure.ts';
import { type Readings, blindness } from './readings.ts';
import type { Claim, State } from './state.ts';
import { type NamedStep, describeInterruption, describePressure, describeReturn, describeStep } from './wording.ts';

/** A service that fails to turn, or comes back twice by itself, is passed over for this long. */
const PASS_OVER_MS = 30 * MINUTE;
const MOST_TRIES = 2;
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
    state.tries = Object.fromEntries(Object.entries(state.tries).filter(([, { at }]) => this.#now - at < PASS_OVER_MS));
    state.needsWatchdog = this.#noteBlindness();

    const isShedding = verdict.pressure.length > 0;
    const unreachable = await this.#look(isShedding ? policy.tiers.flatMap((tier) => tier.services) : []);
    this.#reviewClaims();

    if (isShedding) await this.#shed(verdict, unreachable);
    else if (verdict.mayRestore) await this.#restore();
    if (!state.isPressed) delete state.troubles.self;
  }

  #noteBlindness(): Text | undefined {
    const state = this.#state;
    const reason = blindness(state);
    state.blindSince = reason ? (state.blindSince ?? this.#now) : undefined;
    const hasLasted = this.#now - (state.blindSince ?? this.#now) >= BLIND_ALERT_AFTER_MS;
    trouble(state, this.#now, 'readings', say('guard.noReadings'), hasLasted ? reason : undefined);
    return reason;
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
    this.#state.stopped = this.#state.stopped.filter((claim) => {
      if (this.#running(claim.service)) return !claim.isConfirmed && this.#now - claim.at < LATE_STOP_MS;
      claim.isConfirmed ||= this.#sightings.get(claim.service)?.kind !== 'unknown';
      return true;
    });
  }

  #running(service: string): Found | undefined {
    const sighting = this.#sightings.get(service);
    return sighting?.kind === 'found' && sighting.service.isRunning ? sighting : undefined;
  }

  #triesAt(service: string): number {
    return this.#state.tries[service]?.count ?? 0;
  }

  async #shed({ pressure, isEmergency }: Verdict, unreachable: Text | undefined): Promise<void> {
    const policy = this.#policy;
    const state = this.#state;
    const isLeft = (service: string) => this.#running(service) && this.#triesAt(service) < MOST_TRIES;
    const [step, ...later] = chainFor(policy, this.#around)
      .filter(({ needsEmergency }) => isEmergency || !needsEmergency)
      .filter(({ services }) => services.some(isLeft));
    const why = describePressure(policy, state, pressure);

    if ([...this.#sightings.values()].every(({ kind }) => kind === 'missing')) {
      // A health check that passed would keep the watchdog idle too, and nobody would act.
      state.needsWatchdog = paragraph(why, say('guard.findsNone'));
      trouble(state, this.#now, 'self', say('guard.handsOver'), state.needsWatchdog);
    } else if (!step) {
      state.needsWatchdog ??= unreachable;
    } else if (step.services.some((service) => isAmong(service, this.#around.self))) {
      // Only what stopped a service starts it again, and the guard could not do that for itself.
      state.needsWatchdog = paragraph(why, say('guard.onlyItself', { services: step.services }));
      trouble(state, this.#now, 'self', say('guard.handsOver'), state.needsWatchdog);
    } else {
      countRelapse(policy, state, this.#now);
      const missing = step.services.filter((service) => this.#sightings.get(service)?.kind === 'missing');
      const context = [why, describeReturn(policy, state, pressure)];
      if (missing.length > 0) context.push(say('guard.notFound', { services: missing }));
      if (later.length === 0) context.push(say(isEmergency ? 'guard.nothingElse' : 'guard.nothingElseYet'));
      await this.#step('stop', step, step.services.filter(isLeft), context, (name) => this.#stop(name, step, pressure));
    }
  }

  async #stop(service: string, { tier, rank }: Step, causes: string[]): Promise<Text | undefined> {
    const found = this.#running(service);
    const refusal = found && refusalOf(found, this.#policy);
    if (!found || refusal) return refusal;
    const claim = { service, place: found.place, tier, rank, at: this.#now, causes, isConfirmed: false };
    this.#state.stopped = [...this.#state.stopped.filter((other) => other.service !== service), claim];
    this.#state.tries[service] = { count: this.#triesAt(service) + 1, at: this.#now };
    await this.#around.save();
    const failure = await this.#around.inventory.turn(service, found, 'stop');
    claim.isConfirmed = !failure;
    return failure;
  }

  async #restore(): Promise<void> {
    const state = this.#state;
    const isReady = ({ service, isConfirmed }: Claim) =>
      isConfirmed && this.#sightings.get(service)?.kind !== 'unknown' && this.#triesAt(`start ${service}`) < MOST_TRIES;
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
    action: 'stop' | 'start',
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
      const failure = await turn(service);
      failures.set(service, failure);
      if (failure) state.tries[action === 'stop' ? service : `start ${service}`] = { count: MOST_TRIES, at: this.#now };
    }
    startSettling(policy, state, this.#now);
    reword(describeStep(action, tier, failures, context));
  }
}
