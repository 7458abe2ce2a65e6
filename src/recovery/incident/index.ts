import { RefloatError } from '../../core/errors.ts';
import { pause, resume } from '../../engine/holds.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import { type Subject, claimId, requireReason, writeRecord } from '../subject.ts';
import type { Incident, RecoverOptions, Signature } from '../types.ts';
import { Pass, RESTORE_HOLD, freshSteps } from './pass.ts';
import { openIncident, proposeWindow } from './proposal.ts';
import { keepEvidence } from './report.ts';

async function open(subject: Subject, options: RecoverOptions): Promise<Incident> {
  const { engine, flow } = subject;
  const owner = (options.owner ?? flow.owner)?.trim();
  if (!owner) {
    throw new RefloatError('owner_required', 'A recovery needs an owner: one person, by name.', {
      hint: 'Add --owner "Your Name", or set `owner` in the config.',
    });
  }
  const now = await engine.store.now();
  const proposed = options.from === undefined ? await proposeWindow(subject) : undefined;
  const from = options.from ?? proposed?.window?.from;
  if (from === undefined || from > (options.to ?? Infinity)) {
    throw new RefloatError(
      'window_required',
      `No failure or downtime of ${flow.name} is on record to start the window from.`,
      {
        hint: 'Say when the trouble began, as in --from 36h.',
      },
    );
  }
  const log = ['Opened.', ...(proposed?.evidence ?? [])].map((text) => ({ at: now, who: options.who, text }));
  return claimId<Incident>(engine, 'incident', { flow: flow.name, at: now }, (id) => ({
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
  { engine, flow }: Subject,
  incident: Incident,
  state: 'closed' | 'abandoned',
  { who, reason }: Signature,
) {
  await keepEvidence(engine, incident);
  await resume(engine, flow.name, { name: INCIDENT_HOLD, who });
  const at = await engine.store.now();
  incident.log.push({ at, who, text: reason });
  Object.assign(incident, { state, closed: state === 'closed', endedAt: at, stop: null });
  await writeRecord(engine, 'incident', incident.id, incident);
}

export async function recover(subject: Subject, options: RecoverOptions): Promise<Incident> {
  const incident = (await openIncident(subject.engine, subject.flow.name)) ?? (await open(subject, options));
  if (await new Pass(subject, options, incident).run()) {
    await end(subject, incident, 'closed', { who: options.who, reason: 'Closed, and delivery resumed.' });
    options.onProgress?.(incident);
  }
  return incident;
}

export async function abandon(subject: Subject, by: Signature): Promise<Incident> {
  const { engine, flow } = subject;
  requireReason(by, 'Abandoning an incident');
  const incident = await openIncident(engine, flow.name);
  if (!incident) throw new RefloatError('no_incident', `${flow.name} has no open incident.`);
  if (incident.followsRestore)
    await pause(engine, flow.name, { name: RESTORE_HOLD, who: by.who, reason: 'The store was restored.' });
  await end(subject, incident, 'abandoned', { who: by.who, reason: `Abandoned: ${by.reason}` });
  return incident;
}
