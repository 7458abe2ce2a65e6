import { messageOf } from '../../core/errors.ts';
import type { Entry } from '../../core/job.ts';
import { HOUR, MINUTE, SECOND } from '../../core/units.ts';
import { entriesFor, eventOfValue } from './entries.ts';
import type { Engine, Flow, Schedule } from '../model.ts';

/** A tick that is noticed later than this was missed. */
const ON_TIME_MS = MINUTE;
const MOST_TICKS_AT_ONCE = 1000;

/** The newest tick in (after, now], found without walking through all that lie between. */
function lastTick(schedule: Schedule, after: number, now: number): number | undefined {
  for (let backMs = SECOND; ; backMs *= 4) {
    const from = Math.max(after, now - backMs);
    const last = ticksBetween(schedule, from, now).at(-1);
    if (last !== undefined || from === after) return last;
  }
}

function ticksBetween(schedule: Schedule, after: number, now: number): number[] {
  const ticks: number[] = [];
  for (let tick = schedule.next(after); tick !== undefined && tick <= now; tick = schedule.next(tick)) {
    if (ticks.push(tick) === MOST_TICKS_AT_ONCE) break;
  }
  return ticks;
}

function dueTicks(schedule: Schedule, after: number, now: number): number[] {
  if (schedule.missed === 'all') return ticksBetween(schedule, after, now);
  const last = lastTick(schedule, after, now);
  return last === undefined || (schedule.missed === 'skip' && now - last > ON_TIME_MS) ? [] : [last];
}

/** Adds the ticks that are due, and returns the wait for the next. A tick is its own key, so machines need not agree. */
async function addDueTicks(engine: Engine, flow: Flow, schedule: Schedule): Promise<number | undefined> {
  const notes = engine.store.notes('cron');
  const [now, stored] = await Promise.all([engine.store.now(), notes.get<number>(flow.name)]);
  const ticks = dueTicks(schedule, stored ?? now, now);
  const entries: Entry[] = [];
  for (const scheduledAt of ticks.map((tick) => new Date(tick).toISOString())) {
    entries.push(...(await entriesFor(flow, { ...eventOfValue({ scheduledAt }, 'list'), key: scheduledAt })));
  }
  await engine.submit(entries);
  const reached = ticks.length === MOST_TICKS_AT_ONCE ? (ticks.at(-1) as number) : Math.max(now, stored ?? now);
  if (stored === undefined || ticks.length > 0) await notes.set(flow.name, reached);
  const next = schedule.next(reached);
  return next === undefined ? undefined : next - now;
}

export function startSchedules(engine: Engine): () => Promise<void> {
  let isStopped = false;
  const pending = new Map<Flow, { cancel?: () => void; run?: Promise<void> }>();

  async function tick(flow: Flow, schedule: Schedule): Promise<void> {
    const waitMs = await addDueTicks(engine, flow, schedule).catch((error: unknown) => {
      engine.log.error({ flow: flow.name, reason: messageOf(error) }, 'A scheduled job could not be added yet');
      return 5 * SECOND;
    });
    if (isStopped || waitMs === undefined) return;
    // A long timer would not notice the clock being set.
    pending.set(flow, {
      cancel: engine.clock.after(Math.min(waitMs, HOUR), () => pending.set(flow, { run: tick(flow, schedule) })),
    });
  }

  for (const flow of engine.flows.values()) if (flow.schedule) pending.set(flow, { run: tick(flow, flow.schedule) });
  return async () => {
    isStopped = true;
    for (const { cancel, run } of pending.values()) {
      cancel?.();
      await run;
    }
  };
}
