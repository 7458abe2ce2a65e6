import { requestSpacingMs } from '../../core/gate.ts';
import type { Link } from '../../core/job.ts';
import { inWords, paragraph, say, type Text } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { sleep, systemClock } from '../../io/clock.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { LinkState } from '../../store/ops/links.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { Counts } from '../../store/ops/tallies.ts';
import type { FlowContext } from '../flow-context.ts';
import { hasWorker } from '../presence.ts';
import { problemOf } from '../problem.ts';
import { type Tries, followTries } from './tries.ts';
import type { Delivering, Stop } from './types.ts';

/** A retry that is due later than this is not waited for. */
const PATIENCE_MS = 2 * MINUTE;
/** Once something has got through, a stumble of this length is sat out. */
const STUMBLE_MS = 10 * SECOND;
const IDLE_MS = 20 * SECOND;
const POLL_MS = { first: 5, longest: 250 };

/** Thrown to end a replay or a step, with what a person should do next. */
export class Stopped extends Error {
  readonly stop: Stop;

  constructor(code: string, reason: Text, advice: Text) {
    super(inWords(reason));
    this.stop = { code, reason, advice };
  }
}

export function checkFailed({ engine }: FlowContext, what: Text, error: unknown): Stopped {
  const { message, hint } = problemOf(engine, error);
  return new Stopped('check-failed', paragraph(what, message), hint ?? say('replay.onceReadable'));
}

export async function holdsOn({ engine, flow }: FlowContext): Promise<string[]> {
  return (await engine.store.holds()).filter((hold) => hold.flow === flow.name).map(({ name }) => name);
}

/** Throws unless jobs that an incident's hold lets through would be delivered now. */
export async function requireDelivery(context: FlowContext, { startDelivery }: Delivering): Promise<void> {
  const { engine, flow } = context;
  const hard = (await holdsOn(context)).filter((name) => name !== INCIDENT_HOLD);
  if (hard.length > 0) {
    const advice = hard.includes('guard') ? say('replay.waitForGuard') : say('replay.resumeFirst', { flow: flow.name });
    throw new Stopped('held', say('replay.held', { flow: flow.name, holds: hard }), advice);
  }
  if (await hasWorker(engine, flow.name)) return;
  if (!startDelivery)
    throw new Stopped('no-worker', say('replay.noWorker', { flow: flow.name }), say('replay.noWorkerAdvice'));
  await startDelivery();
}

export interface Watched {
  /** The jobs, if they are few enough to name. */
  ids?: number[];
  /** Those that have not finished, or a sample of them. None ends the wait. */
  unfinished(): Promise<JobSummary[]>;
  /** Whether its failures so far are reason enough to stop. */
  hasFailed?(job: JobSummary): boolean;
  isCanary?: boolean;
}

/** Waits for queued jobs to finish, for as long as they are getting somewhere. */
export async function watch(context: FlowContext, options: Delivering, watched: Watched): Promise<void> {
  const tries = followTries(context, watched.ids ?? []);
  await poll(context, options, watched, tries.wait).finally(tries.close);
}

/** Throws unless the jobs that others are waiting for are being delivered. */
async function requireLinksMoving({ engine }: FlowContext, links: (Link & LinkState)[]): Promise<void> {
  const [holds, gates] = await Promise.all([engine.store.holds(), engine.store.gates()]);
  const isMoving = async ({ flow, state }: Link & LinkState) =>
    state !== 'dead' &&
    state !== 'absent' &&
    !holds.some((hold) => hold.flow === flow) &&
    !gates[engine.flows.get(flow)?.destination.name ?? '']?.open &&
    (await hasWorker(engine, flow));
  for (const link of links) if (await isMoving(link)) return;
  const { flow, key, state } = links[0] as Link & LinkState;
  const reason = say(`link.${state === 'dead' || state === 'absent' ? state : 'underWay'}`, { flow, key });
  throw new Stopped('waits-for-link', reason, say('link.recoverFirst', { flow }));
}

async function poll(context: FlowContext, options: Delivering, watched: Watched, wait: Tries['wait']) {
  const { engine, flow } = context;
  const { store } = engine;
  const { policy } = flow.destination;
  const failing = (reason: Text) => new Stopped('destination-failing', reason, say('replay.failingAdvice'));
  await store.probeNow(policy.name);
  engine.wake(flow.name);
  let activeAt = await store.now();
  let seen: Counts | undefined;
  let graceUntil = watched.isCanary ? 0 : activeAt + STUMBLE_MS;
  let hasHeededWait = false;
  await wait(POLL_MS.first);

  for (let waitMs = POLL_MS.first; ; waitMs = Math.min(POLL_MS.longest, waitMs * 1.3)) {
    const asked = performance.now();
    const jobs = await watched.unfinished();
    if (jobs.length === 0) return;
    await requireDelivery(context, options);
    const [now, gates, running, totals] = await Promise.all([
      store.now(),
      store.gates(),
      store.countRunning(flow.name),
      store.totals(),
    ]);
    const { open, notBefore = 0 } = gates[policy.name] ?? {};
    const counts = totals[flow.name] ?? {};
    if (seen && counts.delivered !== seen.delivered) {
      graceUntil = now + STUMBLE_MS;
      hasHeededWait = false;
    }
    // Being asked to slow down is no failure, unless nothing gets through afterwards either.
    if (notBefore > now && !hasHeededWait) {
      graceUntil = notBefore + STUMBLE_MS;
      hasHeededWait = true;
    }
    const isOutOfGrace = now >= graceUntil;
    if (open && running === 0 && (open.needsPerson || (open.probeAt > now && isOutOfGrace))) {
      throw failing(say('replay.destinationFailing', { reason: open.reason }));
    }

    const links = flow.after && (await store.waitsOf(jobs.map(({ id }) => id))).values().toArray();
    if (links?.length === jobs.length) {
      await requireLinksMoving(context, links);
      await wait(waitMs, options.signal);
      continue;
    }

    const dueAt = jobs.reduce((first, { nextAt }) => Math.min(first, nextAt ?? 0), Infinity);
    const opensAt = Math.max(dueAt, notBefore);
    const isWaiting = jobs.every(({ state }) => state === 'waiting');
    if (isWaiting && (opensAt > now + PATIENCE_MS || (isOutOfGrace && jobs.every((job) => watched.hasFailed?.(job))))) {
      const last = (await store.showJob(jobs[0]?.id ?? 0))?.tries.at(-1)?.reason;
      const due = describeTime(Math.max(now, opensAt), engine.timezone);
      throw last
        ? failing(say('replay.sendingFailed', { reason: last, due }))
        : new Stopped('not-due', say('replay.notDue', { due }), say('replay.notDueAdvice'));
    }

    if (!isWaiting || running > 0 || opensAt > now || counts.attempts !== seen?.attempts) activeAt = now;
    seen = counts;
    if (now - activeAt > IDLE_MS + policy.timeoutMs + 2 * requestSpacingMs(policy)) {
      const held = (await store.holds()).find(
        (hold) => hold.flow !== flow.name && flow.policy.sharers?.includes(hold.flow),
      );
      const advice = held ? say('replay.behindHeldFlow', { flow: held.flow }) : say('replay.stalledAdvice');
      throw new Stopped('stalled', say('replay.stalled', { job: jobs[0]?.id ?? 0 }), advice);
    }
    if (isWaiting && opensAt > now)
      await sleep(engine.clock, Math.min(opensAt - now, POLL_MS.longest), options.signal, 'awaited');
    // A slow store is asked less often.
    await wait(Math.max(waitMs, 4 * (performance.now() - asked)), options.signal);
  }
}

const TAKE_BACK_EVERY_MS = 25;

/** After a stop: takes queued jobs back until no worker holds any, so that nothing more is sent once it returns. */
export async function takeBack({ engine, flow }: FlowContext, step: () => Promise<number>): Promise<void> {
  const { timeoutMs } = flow.destination.policy;
  // A claim that outlasts this belongs to a worker that has died.
  for (let waitedMs = 0; (await step()) > 0 && waitedMs < 2 * timeoutMs + IDLE_MS; waitedMs += TAKE_BACK_EVERY_MS) {
    engine.wake(flow.name);
    await sleep(systemClock, TAKE_BACK_EVERY_MS);
  }
}
