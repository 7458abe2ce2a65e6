import { RefloatError } from '../../core/errors.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { pause, resume } from '../../engine/holds.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import { RESTORE_HOLD } from '../../store/ops/holds.ts';
import { requireSetUp, type FlowContext } from '../flow-context.ts';
import { claimId, writeRecord } from '../records.ts';
import { forgetLook } from '../replay/looks.ts';
import { requireReason, type Signature } from '../signature.ts';
import { Pass, freshSteps } from './pass.ts';
import { openIncident, proposeWindow } from './proposal.ts';
import { keepEvidence } from './report.ts';
import type { Incident, RecoverOptions } from './types.ts';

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
async function end(
  { engine, flow }: FlowContext,
  incident: Incident,
  state: 'closed' | 'abandoned',
  { who, text }: { who: string; text: Text },
) {
  await keepEvidence(engine, incident);
  await forgetLook(engine, flow.name);
  await resume(engine, flow.name, { name: INCIDENT_HOLD, who });
  const at = await engine.store.now();
  incident.log.push({ at, who, text });
  Object.assign(incident, { state, closed: state === 'closed', endedAt: at, stop: null });
  await writeRecord(engine, 'incident', incident.id, incident);
}

export async function recover(context: FlowContext, options: RecoverOptions): Promise<Incident> {
  await requireSetUp(context);
  const incident = (await openIncident(context.engine, context.flow.name)) ?? (await open(context, options));
  if (await new Pass(context, options, incident).run()) {
    await end(context, incident, 'closed', { who: options.who, text: say('incident.closed') });
    options.onProgress?.(incident);
  }
  return incident;
}

export async function abandon(context: FlowContext, by: Signature): Promise<Incident> {
  const { engine, flow } = context;
  requireReason(by, say('deed.abandoning'));
  const incident = await openIncident(engine, flow.name);
  if (!incident) throw new RefloatError('no_incident', say('incident.noneOpen', { flow: flow.name }));
  if (incident.followsRestore)
    await pause(engine, flow.name, { name: RESTORE_HOLD, who: by.who, reason: 'The store was restored.' });
  await end(context, incident, 'abandoned', { who: by.who, text: say('incident.abandoned', { reason: by.reason }) });
  return incident;
}
