// A config change is an event. The store remembers how each flow was set up, and a change is carried through for the
// jobs and keys that exist before anything more is sent.
import { compileExpression } from '../../core/expression.ts';
import { digestOf, toKey } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { isAlive } from '../../io/machine.ts';
import type { Keyed, Rekeying } from '../../store/ops/rekey.ts';
import { configureStore } from '../flows.ts';
import { entriesFor, eventOfJob } from '../intake/entries.ts';
import type { Chore, Engine, Flow } from '../model.ts';
import { withLease } from '../upkeep/chores.ts';

export interface SetUp {
  source: string | null;
  /** The expression, or a digest of the function. */
  key: string | null;
  mode: string;
  destination: string;
  /** For `try --last`, since a stored job shows neither: digests of its `split`, and of how its requests are made. */
  split: string | null;
  request: string | null;
}

export interface RememberedSetUp extends SetUp {
  /** Jobs from before this moment do not say whether their key was given with them. */
  since: number;
  /** When the flow met this source and destination; unset for a flow that had jobs before it was first remembered. */
  newSince?: number | undefined;
  /** When its jobs last took new keys. */
  rekeyedAt?: number | undefined;
  /** Its jobs may have keys of two kinds. */
  isMixed?: boolean | undefined;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    'set-up': RememberedSetUp;
  }
}

export const CONFIG_HOLD = 'config';
const FUNCTION = 'function ';

export function setUpOf({ source, key, policy, split, destination }: Flow): SetUp {
  const rule = typeof key !== 'function' ? key : key.code === undefined ? key.text : FUNCTION + digestOf(key.code);
  return {
    source: source?.name ?? null,
    key: rule ?? null,
    mode: policy.mode,
    destination: policy.destination.address,
    split: split ? digestOf(split.code ?? split.text) : null,
    request: destination.requestDigest ?? null,
  };
}

const keyingOf = ({ mode, key }: SetUp) => `${mode} ${key}`;
const keyedFlows = (engine: Engine) => [...engine.flows.values()].filter(({ policy }) => policy.mode !== 'stream');

/** For a worker's report. */
export function keyingOfFlows(engine: Engine): Record<string, string> {
  return Object.fromEntries(keyedFlows(engine).map((flow) => [flow.name, digestOf(keyingOf(setUpOf(flow)))]));
}

/** Whether a running process makes this flow's keys in another way. */
async function hasRival({ store }: Engine, flow: Flow): Promise<boolean> {
  const [workers, now] = await Promise.all([store.workers(), store.now()]);
  const own = digestOf(keyingOf(setUpOf(flow)));
  return workers.some((worker) => (worker.keying?.[flow.name] ?? own) !== own && isAlive(worker, now));
}

/** Null for a job that the flow's `key` cannot read, and undefined for one that is to stay as it is. */
async function rekeyingOf(flow: Flow, job: Keyed, before: RememberedSetUp): Promise<Rekeying | null | undefined> {
  if (job.body === null || flow.key === undefined) return undefined;
  const event = { ...eventOfJob({ ...job, body: job.body }), isWanted: true, isItem: true };
  if (job.receivedAt < before.since && before.key !== 'hash') {
    if (before.key === null || before.key.startsWith(FUNCTION)) return undefined;
    const old = await Promise.try(compileExpression(before.key), event.scope).catch(() => undefined);
    if (toKey(old) !== job.key) return undefined;
  }
  const [entry] = await entriesFor(flow, event);
  if (!entry?.key) return null;
  const isSame = entry.key === job.key && flow.policy.mode === before.mode;
  return isSame ? undefined : { id: job.id, key: entry.key, group: entry.group, version: entry.version };
}

/** Another spelling of the same rule is no change. The newest jobs show whether it is one. */
async function changesKeys(engine: Engine, flow: Flow, before: RememberedSetUp): Promise<boolean> {
  if (flow.policy.mode !== before.mode) return true;
  for (const job of (await engine.store.keyedJobs(flow.name, undefined)).jobs)
    if ((await rekeyingOf(flow, job, before)) !== undefined) return true;
  return false;
}

/** Gives how many unfinished jobs have no key under the new rule. */
async function rekeyAll(engine: Engine, flow: Flow, before: RememberedSetUp, signal: AbortSignal): Promise<number> {
  const { store } = engine;
  let stranded = 0;
  for (
    let page = await store.keyedJobs(flow.name, undefined);
    page.next;
    page = await store.keyedJobs(flow.name, page.next)
  ) {
    signal.throwIfAborted();
    const changes: Rekeying[] = [];
    for (const job of page.jobs) {
      const change = await rekeyingOf(flow, job, before);
      if (change) changes.push(change);
      else if (change === null && job.isUnfinished) stranded++;
    }
    if (changes.length > 0) await store.rekey(flow.name, changes);
  }
  for (let after: number | null = 0; after !== null; signal.throwIfAborted())
    after = await store.seatMoved(flow.name, after);
  return stranded;
}

async function holdWhileMixed({ store }: Engine, flow: Flow, before: RememberedSetUp): Promise<void> {
  const reason = say('note.keysChanging');
  await store.hold({ flow: flow.name, name: CONFIG_HOLD, who: 'config', reason });
  if (!before.isMixed) await store.putRecords('set-up', [{ id: flow.name, data: { ...before, isMixed: true } }]);
}

async function rememberSetUp({ store, sources }: Engine, flow: Flow, before: RememberedSetUp): Promise<void> {
  const setUp = setUpOf(flow);
  const hasMoved = setUp.source !== before.source || setUp.destination !== before.destination;
  const isRenamed = before.source !== null && setUp.source !== null && !sources.has(before.source);
  if (isRenamed) await store.copyRecord('poll', before.source as string, setUp.source as string);
  const rekeyedAt = setUp.key === before.key && !before.isMixed ? before.rekeyedAt : await store.now();
  const newSince = hasMoved ? await store.now() : before.newSince;
  await store.putRecords('set-up', [{ id: flow.name, data: { ...setUp, since: before.since, newSince, rekeyedAt } }]);
}

async function carryThrough(engine: Engine, flow: Flow, before: RememberedSetUp): Promise<boolean> {
  const { store } = engine;
  const done = await withLease(engine, { name: `config:${flow.name}` }, async (signal) => {
    await holdWhileMixed(engine, flow, before);
    const stranded = await rekeyAll(engine, flow, before, signal);
    if (stranded > 0) {
      const reason = say('note.keysStranded', { count: stranded });
      await store.hold({ flow: flow.name, name: 'person', who: 'config', reason });
    }
    // A key without its payload cannot be worked out again, so for a while the destination is asked instead.
    const losesKeys = setUpOf(flow).key !== before.key && (await store.hasBareKeys(flow.name));
    if (losesKeys) {
      await store.putRecords('keys-lost', [{ id: flow.name, data: await store.now() }]);
      await configureStore(engine);
      await store.doubtBacklog(flow.name);
    }
    await store.lift({ flow: flow.name, name: CONFIG_HOLD, who: 'config' });
    await rememberSetUp(engine, flow, before);
    engine.wake(flow.name);
  });
  return done !== undefined;
}

/**
 * Brings the store in line with how the flow is set up here. False while a running process still makes its keys in
 * another way. If this one `takesPart` in intake or delivery, the flow is then held, since its keys are of two kinds.
 */
export async function applySetUp(engine: Engine, flow: Flow, { takesPart = false } = {}): Promise<boolean> {
  const { store } = engine;
  if (flow.policy.mode === 'stream') return true;
  const setUp = setUpOf(flow);
  const before = (await store.getRecords('set-up', [flow.name]))[0]?.data;
  if (!before) {
    const [now, { jobs }] = await Promise.all([store.now(), store.keyedJobs(flow.name, undefined)]);
    await store.swapRecord('set-up', flow.name, 0, {
      ...setUp,
      since: now,
      newSince: jobs.length > 0 ? undefined : now,
    });
    return true;
  }
  if (keyingOf(before) === keyingOf(setUp) && !before.isMixed) {
    if ((['source', 'destination', 'split', 'request'] as const).some((part) => setUp[part] !== before[part]))
      await rememberSetUp(engine, flow, before);
    return true;
  }
  if (!(await hasRival(engine, flow))) return carryThrough(engine, flow, before);
  if (before.isMixed) return false;
  if (!(await changesKeys(engine, flow, before))) return true;
  if (takesPart) await holdWhileMixed(engine, flow, before);
  return false;
}

/** For a process that starts, or has just taken over from another. */
export async function applySetUps(engine: Engine): Promise<void> {
  await Promise.all(keyedFlows(engine).map((flow) => applySetUp(engine, flow, { takesPart: true })));
}

/** Finishes a change once the last process with the old config has gone. */
export function setUpChore(engine: Engine): Chore {
  const rekeyedAt = new Map<string, number | undefined>();
  return {
    name: 'set-up',
    everyMs: 2 * SECOND,
    everywhere: true,
    async run() {
      const flows = keyedFlows(engine);
      const records = await engine.store.getRecords(
        'set-up',
        flows.map(({ name }) => name),
      );
      for (const { id, data } of records) {
        const flow = engine.flows.get(id) as Flow;
        // Another process may have carried the change through.
        if (rekeyedAt.get(id) !== data.rekeyedAt) await configureStore(engine);
        rekeyedAt.set(id, data.rekeyedAt);
        if (data.isMixed || keyingOf(data) !== keyingOf(setUpOf(flow)))
          await applySetUp(engine, flow, { takesPart: true });
      }
    },
  };
}
