import { say, type Text } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import type { Engine } from '../../engine/model.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import { SPANS } from '../../store/ops/tallies.ts';
import type { FlowContext } from '../flow-context.ts';
import { inspectHook } from '../hooks.ts';
import { LOOK_BACK_MS, losses } from '../losses.ts';
import { lastRestore, newestRecords } from '../records.ts';
import type { Incident, Proposal } from './types.ts';

interface Sign {
  from: number;
  text: Text;
}

/** Signs of trouble since the last incident that was closed, and whatever is still unfinished from any time. */
async function signsOfTrouble(context: FlowContext, since: number): Promise<Sign[]> {
  const { engine, flow } = context;
  const { store } = engine;
  const signs: Sign[] = [];
  const source = (await losses(engine, { from: since })).sources.find((each) => each.source === flow.source?.name);
  for (const { from, to, summary, cause } of source?.gaps ?? []) {
    if (to > since && cause !== 'tooLarge') signs.push({ from: Math.max(from, since), text: summary });
  }
  const restore = await lastRestore(engine);
  if (restore && restore.at > since) signs.push({ from: restore.takenAt, text: say('sign.backup') });
  const buckets = await store.series({ span: 'coarse', from: since, names: ['failed'] });
  const failures = buckets.filter(
    ({ scope, at, counts }) => scope === flow.name && counts.failed && at + SPANS.coarse > since,
  );
  const failed = failures.reduce((sum, { counts }) => sum + (counts.failed ?? 0), 0);
  if (failures[0]) signs.push({ from: Math.max(since, failures[0].at), text: say('sign.failures', { count: failed }) });

  for (const [which, code] of [
    [{ letter: 'pending' }, 'sign.oldestLetter'],
    [{ state: 'waiting' }, 'sign.oldestWaiting'],
  ] as const) {
    const filter = { flow: flow.name, ...which };
    const [oldest] = (await store.listJobs({ ...filter, oldestFirst: true, limit: 1 })).items;
    if (oldest)
      signs.push({
        from: oldest.receivedAt,
        text: say(code, { count: await store.countJobs(filter) }),
      });
  }
  for (const run of await newestRecords(engine, 'run', flow.name, 1)) {
    if (run.unexplained > 0 && run.window.from !== undefined && run.startedAt > since) {
      signs.push({
        from: run.window.from,
        text: say('sign.differences', { count: run.unexplained }),
      });
    }
  }
  return signs.sort((a, b) => a.from - b.from);
}

export async function openIncident(engine: Engine, flow: string): Promise<Incident | undefined> {
  return (await newestRecords(engine, 'incident', flow, 1)).find(({ state }) => state === 'open');
}

/** Newest first. */
export async function openIncidents(engine: Engine, flows: string[]): Promise<Incident[]> {
  const found = await Promise.all(flows.map((flow) => openIncident(engine, flow)));
  return found.flatMap((each) => each ?? []).sort((a, b) => b.openedAt - a.openedAt);
}

/** From the first sign of trouble, less the margin, until now: too wide costs only time. */
export async function proposeWindow(context: FlowContext): Promise<Pick<Proposal, 'window' | 'evidence'>> {
  const { engine, flow, settings } = context;
  const now = await engine.store.now();
  const closed = (await newestRecords(engine, 'incident', flow.name, 20)).find((each) => each.closed);
  const signs = await signsOfTrouble(
    context,
    Math.max(now - LOOK_BACK_MS, Math.min(closed?.window.to ?? 0, closed?.openedAt ?? 0)),
  );
  return {
    window: signs[0] ? { from: signs[0].from - settings.marginMs, to: now } : null,
    evidence: signs
      .slice(0, 10)
      .map(({ from, text }) => say('sign.at', { time: describeTime(from, engine.timezone), sign: text })),
  };
}

export async function propose(context: FlowContext, signal?: AbortSignal): Promise<Proposal> {
  const { engine, flow } = context;
  // A sender that cannot be asked shows up when the source is read.
  const hook = flow.source && (await inspectHook(engine, flow.source, signal).catch(() => undefined));
  const open = (await openIncident(engine, flow.name)) ?? null;
  return {
    flow: flow.name,
    idempotency: flow.destination.policy.idempotency,
    open,
    owner: open?.owner ?? flow.owner ?? null,
    ...(open ? { window: open.window, evidence: [] } : await proposeWindow(context)),
    hook: hook && hook.state !== 'active' ? { state: hook.state, detail: hook.detail } : null,
  };
}

/** Flows that have left the config while an incident holds them. */
export async function leftInIncident({ store, flows }: Engine): Promise<string[]> {
  const holds = await store.holds();
  return holds.filter(({ flow, name }) => name === INCIDENT_HOLD && !flows.has(flow)).map(({ flow }) => flow);
}
