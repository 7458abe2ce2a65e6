import { RefloatError } from '../core/errors.ts';
import type { Finding, Loss } from '../core/finding.ts';
import { say } from '../core/sentences/index.ts';
import type { Store } from '../store/index.ts';

/** A person's word that they know of a finding, as far as `mark`. */
export interface Acknowledgement {
  id: string;
  code: string;
  flows: string[];
  loss?: Loss | undefined;
  mark: number;
  who: string;
  reason: string | null;
  at: number;
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    acknowledgement: Acknowledgement;
  }
}

/** The same for as long as the trouble is, such as `gap-open:shop`. */
export function topicOf({ code, flow, subject }: Pick<Finding, 'code' | 'flow' | 'subject'>): string {
  return `${code}:${subject ?? flow ?? ''}`;
}

export const idOf = (finding: Finding) => `${topicOf(finding)}@${finding.mark}`;

/** The latest of each topic. */
export async function readAcknowledgements(store: Store): Promise<Map<string, Acknowledgement>> {
  return new Map((await store.listRecords('acknowledgement')).map(({ id, data }) => [id, data]));
}

export function acknowledgementOf(finding: Finding, all: Map<string, Acknowledgement>): Acknowledgement | undefined {
  const known = all.get(topicOf(finding));
  return known && finding.mark !== undefined && finding.mark <= known.mark ? known : undefined;
}

/** Refuses unless `id` is among the `standing` findings: a person answers only for what they saw. */
export async function acknowledge(
  store: Store,
  standing: Finding[],
  id: string,
  { who, reason }: { who: string; reason?: string | undefined },
): Promise<Acknowledgement> {
  const [, topic, seen] = /^(.+)@(\d+)$/.exec(id) ?? [];
  const hint = say('acknowledge.lookAgain');
  if (topic === undefined) throw new RefloatError('unknown_finding', say('acknowledge.notAnId', { id }), { hint });
  const [before] = await store.getRecords('acknowledgement', [topic]);
  if (before && before.data.mark >= Number(seen))
    throw new RefloatError('finding_changed', say('acknowledge.already', { who: before.data.who }));
  const finding = standing.find((each) => each.id !== undefined && topicOf(each) === topic);
  if (!finding) throw new RefloatError('unknown_finding', say('acknowledge.notStanding', { id }), { hint });
  if (finding.id !== id)
    throw new RefloatError('finding_changed', say('acknowledge.changed', { evidence: finding.evidence }), { hint });

  const { code, flows = [], loss } = finding;
  const data = {
    id,
    code,
    flows,
    loss,
    mark: Number(seen),
    who,
    reason: reason?.trim() || null,
    at: await store.now(),
  };
  const deed = { flows, who, action: 'acknowledge', note: data.reason ? `${code}: ${data.reason}` : code };
  const isFirst = await store.swapRecordAs(deed, 'acknowledgement', topic, before?.revision ?? 0, data);
  return isFirst ? data : acknowledge(store, standing, id, { who, reason });
}
