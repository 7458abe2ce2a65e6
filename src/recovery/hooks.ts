import { MINUTE, SECOND } from '../core/units.ts';
import type { Chore, Engine, Source } from '../engine/model.ts';
import { withCall } from '../io/call.ts';
import { problemOf, type Problem } from './problem.ts';
import { readRecord, writeRecord } from './records.ts';

export interface HookState {
  state: 'active' | 'disabled' | 'deleted';
  detail: string;
  at: number;
  /** When it was last seen working. */
  activeAt: number | null;
  /** When it was first asked about. */
  firstSeenAt?: number | undefined;
  /** The latest stretches in which it was off. */
  outages: { from: number; to: number }[];
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    hook: HookState;
    'hook-failure': Problem & { times: number };
  }
}

const INSPECT_EVERY_MS = 15 * MINUTE;
const ASK_WITHIN_MS = 3 * SECOND;
const MOST_OUTAGES = 20;

/** Nobody knows just when it was turned off, so this is the last time that it may have been on. */
export const offSince = ({ activeAt, firstSeenAt, at }: HookState) => activeAt ?? firstSeenAt ?? at;

export const hookStateOf = (engine: Engine, source: Source) => readRecord(engine, 'hook', source.name);

/** Why the sender could not be asked, the last so many times. */
export const hookFailureOf = (engine: Engine, source: Source) => readRecord(engine, 'hook-failure', source.name);

const limitsOf = ({ clock }: Engine, signal?: AbortSignal) => ({ timeoutMs: MINUTE, clock, signal });

/** Asks the sender whether it still pushes to us, and keeps the answer. Undefined where it cannot be asked. */
export async function inspectHook(
  engine: Engine,
  source: Source,
  signal?: AbortSignal,
): Promise<HookState | undefined> {
  const hook = source.sender && source.reader?.hook;
  if (!hook) return undefined;
  const seen = await withCall(limitsOf(engine, signal), (call) => hook.inspect(call));
  const before = await hookStateOf(engine, source);
  const at = await engine.store.now();
  const { activeAt = null, outages = [] } = before ?? {};
  const isActive = seen.state === 'active';
  if (isActive && before && before.state !== 'active') outages.push({ from: offSince(before), to: at });
  const state = {
    ...seen,
    at,
    firstSeenAt: before?.firstSeenAt ?? before?.at ?? at,
    activeAt: isActive ? at : activeAt,
    outages: outages.slice(-MOST_OUTAGES),
  };
  await writeRecord(engine, 'hook', source.name, state);
  await engine.store.deleteRecords('hook-failure', [source.name]);
  return state;
}

/** The stored state of a webhook can be from before an outage. */
export async function askSenders(engine: Engine): Promise<void> {
  const signal = AbortSignal.timeout(ASK_WITHIN_MS);
  await Promise.allSettled([...engine.sources.values()].map((source) => inspectHook(engine, source, signal)));
}

export async function enableHook(engine: Engine, source: Source, signal?: AbortSignal): Promise<void> {
  await withCall(limitsOf(engine, signal), async (call) => source.reader?.hook?.enable(call));
  await inspectHook(engine, source, signal);
}

export function hookChore(engine: Engine, source: Source): Chore {
  return {
    name: `hook:${source.name}`,
    everyMs: INSPECT_EVERY_MS,
    async run(signal) {
      try {
        await inspectHook(engine, source, signal);
      } catch (error) {
        if (signal.aborted) return;
        const times = ((await hookFailureOf(engine, source))?.times ?? 0) + 1;
        await writeRecord(engine, 'hook-failure', source.name, { times, ...problemOf(engine, error) });
        throw error;
      }
    },
  };
}
