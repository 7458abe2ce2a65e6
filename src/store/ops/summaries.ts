import { type Cause, LETTER_STATES, type LetterState } from '../../core/job.ts';
import type { Text } from '../../core/sentences/index.ts';
import { CLAIMED, HOLDER, KEPT, type ShelfStatus } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { LAST_TRY } from './holders.ts';
import { type StoredState, dueAt, readProgress, readReason, stateOf } from './rows.ts';

export interface JobSummary {
  id: number;
  flow: string;
  key: string;
  state: StoredState;
  /** Set for a job that is, or has been, a dead letter. */
  letter: LetterState | null;
  cause: Cause | null;
  reason: Text | null;
  group: string | null;
  receivedAt: number;
  /** When it last changed. */
  at: number;
  /** When a waiting job is due, if not at once. */
  nextAt: number | null;
  attempts: number;
  /** `sent`: a try may have taken effect. `filed`: reconciling filed it, and an older effect may exist. */
  doubt: 'sent' | 'filed' | null;
  firstSentAt: number | null;
  isEdited: boolean;
  kept: keyof typeof KEPT;
}

export const JOINS = 'left join queue q on q.id = j.id left join shelf s on s.id = j.id';
export const SUMMARY = `select j.id, j.flow, j.key, j.kept, j.received_at, j.extra, q.stage, q.rank, s.status, s.cause, s.reason, s.sentence,
  s.reason_group, s.at, coalesce(q.progress, s.progress) as progress, ${LAST_TRY} from jobs j ${JOINS}`;

export interface SummaryRow extends Pick<JobSummary, 'id' | 'flow' | 'key' | 'receivedAt' | 'cause'> {
  reason: string | null;
  sentence: string | null;
  kept: number;
  extra: string | null;
  stage: number | null;
  rank: number;
  status: ShelfStatus | null;
  reasonGroup: string | null;
  at: number | null;
  progress: string | null;
  tries: number | null;
  triedAt: number | null;
}

export function summarise(row: SummaryRow): JobSummary {
  const { id, flow, key, receivedAt, cause, stage } = row;
  const state = stateOf(stage, row.status);
  const progress = readProgress(row.progress);
  return {
    id,
    flow,
    key,
    state,
    cause,
    reason: readReason(row),
    receivedAt,
    letter: LETTER_STATES.find((letter) => letter === row.status) ?? null,
    group: row.reasonGroup,
    at: Math.round(Math.max(receivedAt, row.at ?? 0, row.triedAt ?? 0)),
    nextAt: (stage !== null && stage < CLAIMED && dueAt({ stage, rank: row.rank })) || null,
    attempts: row.tries ?? 0,
    doubt: (state !== 'done' && progress.doubt) || null,
    firstSentAt: progress.firstSentAt ?? null,
    isEdited: progress.edited ?? false,
    kept: row.kept === KEPT.whole ? 'whole' : row.kept === KEPT.pruned ? 'pruned' : 'erased',
  };
}

export async function jobsById(tx: Tx, ids: number[]): Promise<JobSummary[]> {
  const rows = new Map(
    (await tx.all<SummaryRow>(`${SUMMARY} where j.id = any(?)`, ids)).map((row) => [row.id, summarise(row)]),
  );
  return ids.flatMap((id) => rows.get(id) ?? []);
}

/** The jobs that stand for these keys. Keys that Refloat never took are left out. */
export async function jobsByKey(tx: Tx, flow: string, keys: string[]): Promise<JobSummary[]> {
  return jobsById(tx, await tx.dialect.keys.find(flow, keys, HOLDER));
}

/** Every job of these keys, oldest first: those that stand for them, their earlier versions and what was kept aside. */
export async function idsOfKeys(tx: Tx, flow: string, keys: string[]): Promise<number[]> {
  return (await tx.dialect.keys.find(flow, keys)).sort((a, b) => a - b);
}
