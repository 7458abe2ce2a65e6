import { say, type Text } from '../../core/sentences/index.ts';
import { entriesFor, eventOfJob } from '../../engine/intake/entries.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';

/** It never got a key of its own, so it goes through intake again. */
export const needsIntake = ({ state, cause }: Pick<JobSummary, 'state' | 'cause'>) =>
  state !== 'dead' || cause === 'unreadable';

/** Gives the jobs that it became, or why it stays as it is. No job means that its key was taken meanwhile. */
export async function readmit(
  { engine, flow }: FlowContext,
  job: Pick<JobSummary, 'id' | 'state'>,
  request: { who: string; note: string | undefined; pass: boolean; newKey: string | undefined },
): Promise<{ ids: number[]; isFiltered: boolean } | { refusal: Text }> {
  const { newKey, ...signed } = request;
  const [payload] = await engine.store.payloads([job.id]);
  if (!payload || payload.body === null) return { refusal: say('replay.payloadGone') };
  const stored = eventOfJob({ ...payload, body: payload.body });
  // The filter never saw the items of an event that is yet to be split, so nobody has overruled it.
  const isUnsplit = flow.split !== undefined && !stored.isItem;
  const event = { ...stored, key: newKey, isWanted: job.state !== 'dead' && !isUnsplit };
  const entries = await entriesFor(flow, event);

  const isStuck = entries.every(({ aside }) => aside && (aside.cause === 'unreadable' || job.state !== 'dead'));
  if (isStuck) return { refusal: entries[0]?.aside?.reason ?? '' };
  if (job.state === 'conflict') {
    const [holder] = await engine.store.jobsByKey(
      flow.name,
      entries.map(({ key }) => key),
    );
    if (holder) return { refusal: say('replay.keyTaken', { key: holder.key, job: holder.id }) };
  }
  const admissions = (await engine.store.readmit({ ...signed, id: job.id, entries })) ?? [];
  const ids = admissions.filter(({ status }) => status === 'added').map(({ id }) => id);
  return { ids, isFiltered: admissions.some(({ status }) => status === 'filtered') };
}
