// `whenGone`: a key that a complete read no longer lists gets one more state, which withdraws it.
import { JSON_HEADERS } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import type { Entry } from '../../core/job.ts';
import { mostAmong } from '../../core/mass-change.ts';
import { inPages } from '../../core/pages.ts';
import { say } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { GONE_HEADER } from '../../core/withdrawal.ts';
import { type Event, eventOfValue } from '../../engine/intake/entries.ts';
import { applySetUp } from '../../engine/ledger/config-changes.ts';
import { statesOf } from '../../engine/ledger/states.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { Chore, Flow } from '../../engine/model.ts';
import type { State } from '../../store/ops/states.ts';
import { type FlowContext, requireSetUp } from '../flow-context.ts';
import { type Problem, problemOf } from '../problem.ts';
import { readRecord, writeRecord } from '../records.ts';
import type { Sweep } from './types.ts';
import { wholeSource } from './whole-source.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** By flow: the last complete read, and why any since has failed. */
    sweep: { triedAt: number; last?: Sweep | undefined; problem?: Problem | undefined };
  }
}

/** A record that was pushed may reach the list a little later, as from a replica. */
const LISTED_WITHIN_MS = 30 * SECOND;
const RETRY_MS = 5 * MINUTE;
const MOST_NAMED = 5;

/** Stands in for a record that was pruned before the flow had `whenGone`. */
function keyAlone({ key: rule }: Flow, key: string): Event | undefined {
  const field = typeof rule === 'function' ? /^body\.(\w+)$/.exec(rule.text)?.[1] : undefined;
  return field === undefined ? undefined : eventOfValue({ [field]: key });
}

async function withdraw({ engine, flow }: FlowContext, vanished: State[], arrivedAt: number): Promise<number> {
  let withdrawn = 0;
  for (const page of inPages(vanished, 500)) {
    const events = await eventsOfJobs(engine, page);
    const entries = page.flatMap(({ key }): Entry[] => {
      const event = events.get(key) ?? keyAlone(flow, key);
      if (!event) return [];
      const headers = JSON.stringify({
        ...JSON.parse(event.headers ?? JSON.stringify(JSON_HEADERS)),
        [GONE_HEADER]: 'true',
      });
      return [{ flow: flow.name, key, body: event.body, headers, origin: 'list', arrivedAt }];
    });
    if (entries.length > 0)
      withdrawn += (await engine.submit(entries)).filter(({ status }) => status === 'added').length;
  }
  return withdrawn;
}

export interface CompleteRead {
  beganAt: number;
  /** Every key that it listed, whether or not the filter passes it. */
  listed: Set<string>;
  /** How many vanished keys a person has agreed to. */
  agreed?: number | undefined;
}

/** Withdraws the keys that a complete read lacks, unless they are so many that the read may be broken. */
export async function withdrawVanished(context: FlowContext, { beganAt, listed, agreed }: CompleteRead) {
  const { engine, flow } = context;
  if (!flow.whenGone || !(await applySetUp(engine, flow))) return undefined;
  const standing = (await statesOf(context)).filter(({ isGone }) => !isGone);
  const vanished = standing.filter(
    ({ key, arrivedAt, isListed }) => !listed.has(key) && arrivedAt + (isListed ? 0 : LISTED_WITHIN_MS) <= beganAt,
  );
  const most = agreed ?? mostAmong(standing.length, flow.whenGone.atMost);
  const isHeld = vanished.length > most;
  const withdrawn = isHeld ? 0 : await withdraw(context, vanished, beganAt);
  const keys = vanished.slice(0, MOST_NAMED).map(({ key }) => key);
  const last: Sweep = { known: standing.length, vanished: vanished.length, keys, most, isHeld, withdrawn };
  await writeRecord(engine, 'sweep', flow.name, { triedAt: beganAt, last });
  if (withdrawn > 0) engine.log.info({ flow: flow.name, withdrawn }, 'Withdrawing what the source no longer lists');
  return last;
}

/** Reads the source whole, brings back the withdrawn keys that it lists, and withdraws those that it lacks. */
async function sweep(context: FlowContext, signal: AbortSignal | undefined, agreed?: number) {
  const { engine } = context;
  const beganAt = await engine.store.now();
  const gone = new Set((await statesOf(context)).filter(({ isGone }) => isGone).map(({ key }) => key));
  const listed = new Set<string>();
  for await (const entries of wholeSource(context, beganAt, signal)) {
    for (const { key } of entries) listed.add(key);
    const returned = entries.filter(({ key }) => gone.has(key));
    if (returned.length > 0) await engine.submit(returned);
  }
  return withdrawVanished(context, { beganAt, listed, agreed });
}

/** A read that fails withdraws nothing, and is a finding. */
export async function sweepUnasked(context: FlowContext, signal: AbortSignal): Promise<void> {
  const { engine, flow } = context;
  try {
    if (flow.whenGone && (await applySetUp(engine, flow))) await sweep(context, signal);
  } catch (error) {
    signal.throwIfAborted();
    const { last } = (await readRecord(engine, 'sweep', flow.name)) ?? {};
    const triedAt = await engine.store.now();
    await writeRecord(engine, 'sweep', flow.name, { triedAt, last, problem: problemOf(engine, error) });
  }
}

/** A person's yes to as many vanished keys as they were shown. If more have vanished by now, nothing is withdrawn. */
export async function withdrawAgreed(context: FlowContext, atMost: number, signal?: AbortSignal): Promise<Sweep> {
  const flow = context.flow.name;
  if (!context.flow.whenGone) throw new RefloatError('cannot_withdraw', say('gone.notSet', { flow }));
  await requireSetUp(context);
  const result = await sweep(context, signal, atMost);
  if (!result || result.isHeld)
    throw new RefloatError('count_changed', say('gone.moreByNow', { count: result?.vanished ?? 0 }));
  return result;
}

export function sweepChore(context: FlowContext, everyMs: number): Chore {
  const { engine, flow } = context;
  return {
    name: `gone:${flow.name}`,
    everyMs: Math.min(MINUTE, everyMs / 4),
    async run(signal) {
      const [last, now] = await Promise.all([readRecord(engine, 'sweep', flow.name), engine.store.now()]);
      if (!last) return void (await engine.store.swapRecord('sweep', flow.name, 0, { triedAt: now }));
      const waitMs = last.problem ? Math.min(everyMs, RETRY_MS) : everyMs;
      if (now < last.triedAt || now >= last.triedAt + waitMs) await sweepUnasked(context, signal);
    },
  };
}
