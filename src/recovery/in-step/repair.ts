// After each complete run, a flow with `reconcile.repair` replays what that found missing or mismatched. It is an
// ordinary replay, with its canary and its reads, on which nobody accepts a risk.
import { codeOf } from '../../core/errors.ts';
import type { Cause } from '../../core/job.ts';
import { mostAmong } from '../../core/mass-change.ts';
import { inPages } from '../../core/pages.ts';
import { inWords } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import type { Chore } from '../../engine/model.ts';
import { type FlowContext, requireSetUp } from '../flow-context.ts';
import { readRegisters } from '../gaps/register.ts';
import { exclusively, isBusy } from '../presence.ts';
import { allOpen } from '../reconcile/open-differences.ts';
import type { Run } from '../reconcile/types.ts';
import { newestRecords, readRecord, writeRecord } from '../records.ts';
import { replay } from '../replay/index.ts';
import { type Chosen, selectLetters } from '../replay/plan.ts';
import type { Stop } from '../replay/types.ts';
import { holdsOn } from '../replay/watch.ts';
import { countingRepairs, keepsDrifting } from './drift.ts';

export const REPAIRER = 'repair';

/** Each list holds some of the dead letters that a repair left to a person. It matters while one of them is open. */
export interface Repair {
  /** The run that it followed. */
  run: string;
  /** When to try again, after a stop that may mend by itself. */
  retryAt?: number | undefined;
  tooMany?: { letters: number[]; count: number; most: number } | undefined;
  drifting?: number[] | undefined;
  /** Sending more could do harm, so nothing is repaired until a person has dealt with these. */
  halted?: { letters: number[]; stop: Stop } | undefined;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    repair: Repair;
  }
}

const LOOK_EVERY_MS = 2 * SECOND;
const RETRY_MS = 5 * MINUTE;
const MOST_NOTED = 200;
/** The other causes are in the job itself, and sending it again would not mend them. */
const MENDABLE: Cause[] = ['missing', 'mismatched', 'exhausted', 'held', 'in-doubt'];
const HALTING = ['canary-failed', 'empty-destination'];

const noted = (letters: Chosen[]) => letters.slice(0, MOST_NOTED).map(({ id }) => id);

export async function stillOpen({ engine }: FlowContext, letters: number[] = []) {
  return letters.length === 0
    ? []
    : (await engine.store.jobsById(letters)).filter(({ letter }) => letter === 'pending');
}

async function mendableLetters(context: FlowContext): Promise<Chosen[]> {
  const differing = new Set<string>();
  for await (const page of allOpen(context.engine, context.flow.name))
    for (const { key, kind } of page) if (kind === 'missing' || kind === 'mismatched') differing.add(key);
  if (differing.size === 0) return [];
  const letters = await selectLetters(context, { flow: context.flow.name, causes: MENDABLE });
  return letters.filter(({ key, needs }) => differing.has(key) && needs !== 'ask');
}

async function coversOutage({ engine, flow }: FlowContext, { window, startedAt }: Run): Promise<boolean> {
  const { registers } = await readRegisters(engine, await engine.store.now());
  const { outages = [] } = registers.find(({ source }) => source === flow.source) ?? {};
  return outages.some(({ from, to, isUnlikely }) => !isUnlikely && to >= (window.from ?? 0) && from <= startedAt);
}

/** How many of them could come of a broken read. Events that never arrived are just what an outage should leave. */
async function countSurprising(context: FlowContext, letters: Chosen[], run: Run): Promise<number> {
  const isOutage = run.window.from !== undefined && (await coversOutage(context, run));
  let count = 0;
  for (const page of inPages(letters, 1000)) {
    for (const { cause, attempts } of await context.engine.store.jobsById(page.map(({ id }) => id)))
      if (cause === 'mismatched' || (cause === 'missing' && (attempts > 0 || !isOutage))) count++;
  }
  return count;
}

async function repairAfter(context: FlowContext, run: Run, signal: AbortSignal): Promise<Repair> {
  const { engine, flow } = context;
  const found = await mendableLetters(context);
  const isDrifting = await keepsDrifting(context, found);
  const letters = found.filter((letter) => !isDrifting(letter));
  const repair: Repair = { run: run.id, drifting: noted(found.filter(isDrifting)) };
  if (letters.length === 0) return repair;

  const count = await countSurprising(context, letters, run);
  const most = mostAmong(run.read.source);
  if (count > most) return { ...repair, tooMany: { letters: noted(letters), count, most } };

  await requireSetUp(context);
  const { delivered, failed, stop } = await countingRepairs(context, letters, () =>
    replay(context, letters, { who: REPAIRER, signal }),
  );
  const facts = { flow: flow.name, delivered, failed, reason: stop ? inWords(stop.reason) : undefined };
  engine.log[stop ? 'warn' : 'info'](facts, 'Repaired');
  if (!stop) return repair;
  if (HALTING.includes(stop.code)) return { ...repair, halted: { letters: noted(letters), stop } };
  return { ...repair, retryAt: (await engine.store.now()) + RETRY_MS };
}

/** The run to follow, if a repair is due. */
async function dueRun(context: FlowContext): Promise<Run | undefined> {
  const { engine, flow } = context;
  const run = (await newestRecords(engine, 'run', flow.name, 5)).find(
    ({ complete, isDryRun }) => complete && !isDryRun,
  );
  if (!run) return undefined;
  const last = await readRecord(engine, 'repair', flow.name);
  if (last?.run === run.id && (await engine.store.now()) < (last.retryAt ?? Infinity)) return undefined;
  const isHalted = (await stillOpen(context, last?.halted?.letters)).length > 0;
  const isTaken = (await holdsOn(context)).length > 0 || (await isBusy(engine, flow.name));
  return isHalted || isTaken ? undefined : run;
}

export function repairChore(context: FlowContext): Chore {
  const { engine, flow } = context;
  return {
    name: `repair:${flow.name}`,
    everyMs: LOOK_EVERY_MS,
    // It takes the flow's own turn, and only when there is something to follow.
    everywhere: true,
    async run(signal) {
      const run = await dueRun(context);
      if (!run) return;
      await exclusively(engine, flow.name, signal, async (held) => {
        // Another server may have just ended its own.
        if ((await stillOpen(context, (await readRecord(engine, 'repair', flow.name))?.halted?.letters)).length > 0)
          return;
        await writeRecord(engine, 'repair', flow.name, await repairAfter(context, run, held));
      }).catch((error: unknown) => {
        if (codeOf(error) !== 'busy') throw error;
      });
    },
  };
}
