import { RefloatError } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import { checkFlowName } from '../../engine/flows.ts';
import type { Engine } from '../../engine/model.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import { RESTORE_HOLD } from '../../store/ops/holds.ts';
import { requireSetUp, type FlowContext } from '../flow-context.ts';
import { claimId, readRecord, writeRecord } from '../records.ts';
import { forgetLook } from '../replay/looks.ts';
import { lastReplay } from '../replay/plan.ts';
import { recounted } from '../replay/recount.ts';
import { requireReason, type Signature } from '../signature.ts';
import { Pass, freshSteps } from './pass.ts';
import { openIncident, proposeWindow } from './proposal.ts';
import { keepEvidence } from './report.ts';
import type { AsSeen, Incident, RecoverOptions } from './types.ts';

async function open(context: FlowContext, options: RecoverOptions): Promise<Incident> {
  const { engine, flow } = context;
  const owner = (options.owner ?? flow.owner)?.trim();
  if (!owner) {
    throw new RefloatError('owner_required', say('incident.needsOwner'), {
      hint: say('incident.needsOwnerHint'),
    });
  }
  const now = await engine.store.now();
  const proposed = options.from === undefined ? await proposeWindow(context) : undefined;
  const from = options.from ?? proposed?.window?.from;
  if (from === undefined || from > (options.to ?? Infinity)) {
    throw new RefloatError('window_required', say('incident.needsWindow', { flow: flow.name }), {
      hint: say('incident.needsWindowHint'),
    });
  }
  const log = [say('incident.opened'), ...(proposed?.evidence ?? [])].map((text) => ({
    at: now,
    who: options.who,
    text,
  }));
  return claimId(engine, 'incident', { flow: flow.name, at: now }, (id): Incident => ({
    id,
    flow: flow.name,
    owner,
    state: 'open',
    closed: false,
    openedAt: now,
    endedAt: null,
    log,
    window: { from, to: options.to ?? now },
    idempotency: flow.destination.policy.idempotency,
    steps: freshSteps(),
    stop: null,
    before: null,
    after: null,
    replay: null,
    followsRestore: false,
  }));
}

/** The hold goes first: a crash in between leaves an open incident, never a hold that nobody owns. */
async function end(engine: Engine, incident: Incident, who: string, abandonedFor?: string): Promise<void> {
  await keepEvidence(engine, incident);
  await forgetLook(engine, incident.flow);
  const { store } = engine;
  await store.lift({ flow: incident.flow, name: INCIDENT_HOLD, who });
  engine.wake(incident.flow);
  const holds = (await store.holds()).filter(({ flow }) => flow === incident.flow).map(({ name }) => name);
  const closing = holds.length > 0 ? say('incident.closedButHeld', { holds }) : say('incident.closed');
  const closed = abandonedFor === undefined;
  const at = await store.now();
  incident.log.push({ at, who, text: closed ? closing : say('incident.abandoned', { reason: abandonedFor }) });
  Object.assign(incident, { state: closed ? 'closed' : 'abandoned', closed, endedAt: at, stop: null });
  await writeRecord(engine, 'incident', incident.id, incident);
}

/** The flow's open incident. Throws if it is not the one that the person saw. */
async function openAsSeen(engine: Engine, flow: string, { incident: seen }: AsSeen): Promise<Incident | undefined> {
  const incident = await openIncident(engine, flow);
  if (seen === undefined || seen === (incident?.id ?? null)) return incident;
  const ending = seen === null ? undefined : (await readRecord(engine, 'incident', seen))?.log.at(-1);
  if (ending)
    throw new RefloatError('changed_meanwhile', say('incident.endedMeanwhile', { who: ending.who, text: ending.text }));
  if (!incident) throw new RefloatError('unknown_incident', say('incident.unknown', { id: seen ?? '' }));
  const who = incident.log[0]?.who ?? incident.owner;
  throw new RefloatError('changed_meanwhile', say('incident.openedMeanwhile', { who, flow }));
}

/** An incident that waits for a person, with what has happened in the store since it last wrote itself down. */
export async function asItStands(engine: Engine, incident: Incident): Promise<Incident> {
  if (incident.state !== 'open') return incident;
  const after = incident.after && (await readRecord(engine, 'run', incident.after.id));
  const last = await lastReplay(engine, incident.flow);
  // A crash leaves the replay's own record ahead of the incident's copy.
  const replay = incident.replay ?? (last && last.startedAt >= incident.openedAt ? last : null);
  return { ...incident, after: after ?? incident.after, replay: await recounted(engine, replay, incident.openedAt) };
}

export async function recover(context: FlowContext, options: RecoverOptions): Promise<Incident> {
  const { engine, flow } = context;
  const opened = await openAsSeen(engine, flow.name, options);
  await requireSetUp(context);
  const incident = opened ? await asItStands(engine, opened) : await open(context, options);
  if (await new Pass(context, options, incident).run()) {
    // What an earlier pass had queued went out with the backlog.
    incident.replay = await recounted(engine, incident.replay, incident.openedAt);
    await end(engine, incident, options.who);
    options.onProgress?.(incident);
  }
  return incident;
}

/** The flow need not be in the config any more. */
export async function abandon(engine: Engine, flow: string, by: Signature & AsSeen): Promise<Incident> {
  requireReason(by, say('deed.abandoning'));
  const opened = await openAsSeen(engine, flow, by);
  if (!opened) {
    await checkFlowName(engine, flow);
    throw new RefloatError('no_incident', say('incident.noneOpen', { flow }));
  }
  const incident = await asItStands(engine, opened);
  if (incident.followsRestore)
    await engine.store.hold({ flow, name: RESTORE_HOLD, who: by.who, reason: say('note.restored') });
  await engine.store.doubtBacklog(flow);
  await end(engine, incident, by.who, by.reason);
  return incident;
}
