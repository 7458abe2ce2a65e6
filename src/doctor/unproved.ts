// Some findings rest on recent counts or on a process's memory. Those fade, and that proves nothing: such a finding
// stands until something has worked again.
import type { Finding } from '../core/finding.ts';
import { paragraph, say } from '../core/sentences/index.ts';
import { type Acknowledgement, acknowledgementOf, topicOf } from '../engine/acknowledgements.ts';
import type { DoctorInput } from './findings/input.ts';
import { ago } from './findings/words.ts';

interface Unproved {
  finding: Finding;
  /** When it was seen, and how many things had worked by then. */
  at: number;
  successes: number;
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    unproved: Unproved;
  }
}

/** A count that rises only when it works. Undefined for other findings, and once the config has no such thing. */
function successesOf({ code, severity, flow, loss, subject = '' }: Finding, { engine, snapshot }: DoctorInput) {
  const total = (scope: string, name: string) => snapshot.totals[scope]?.[name] ?? 0;
  const source = engine.sources.get(subject);
  const received = source && total(`source:${subject}`, 'received');
  if (code === 'source-silent') return source?.silenceMs === 0 ? undefined : received;
  if (code === 'signatures-failing' && severity === 'critical') return received;
  if (code === 'lookup-down' && engine.lookups.has(subject))
    return total(`lookup:${subject}`, 'requests') - total(`lookup:${subject}`, 'failed');
  if (code === 'relay-refusing' && !loss && flow !== null && engine.flows.has(flow)) return total(flow, 'accepted');
  return undefined;
}

function asLastSeen({ finding, at }: Unproved, now: number): Finding {
  const evidence = paragraph(say('doctor.unproved', { ms: ago(now, at) }), finding.evidence);
  return { ...finding, evidence, mark: finding.mark ?? at };
}

/** Remembers those of `found` that could fade, and gives the ones that have. */
export async function unprovedFindings(
  input: DoctorInput,
  found: Finding[],
  acknowledgements: Map<string, Acknowledgement>,
): Promise<Finding[]> {
  const {
    engine: { store },
    snapshot: { now },
  } = input;
  const known = new Map((await store.listRecords('unproved')).map(({ id, data }) => [id, data]));
  const news: { id: string; data: Unproved }[] = [];
  for (const finding of found) {
    const id = topicOf(finding);
    const successes = successesOf(finding, input);
    if (successes !== undefined && known.get(id)?.successes !== successes)
      news.push({ id, data: { finding, at: now, successes } });
    known.delete(id);
  }
  const faded: Finding[] = [];
  const over: string[] = [];
  for (const [id, each] of known) {
    const finding = asLastSeen(each, now);
    const isMended = (successesOf(finding, input) ?? Infinity) > each.successes;
    if (isMended || acknowledgementOf(finding, acknowledgements)) over.push(id);
    if (!isMended) faded.push(finding);
  }
  // A store that cannot be written has a finding of its own.
  if (news.length > 0) await store.putRecords('unproved', news).catch(() => {});
  if (over.length > 0) await store.deleteRecords('unproved', over).catch(() => {});
  return faded;
}
