import type { Body } from '../../core/body.ts';
import { LETTER_STATES, type Cause, type LetterState, type Progress } from '../../core/job.ts';
import { bareKey } from '../../core/key.ts';
import { patternOf } from '../../core/reason-group.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { type AttemptDetail, type AttemptRow, BEHIND, CLAIMED, KEPT, STAGE } from '../tables.ts';
import type { Parameter, Tx } from '../tx.ts';
import { readActions, type Action } from './actions.ts';
import { waitsOf } from './links.ts';
import { bodyOf, letterProgress, type StoredState } from './rows.ts';
import { PAYLOAD } from './shared-bodies.ts';
import { steps } from './steps.ts';
import { jobsById, JOINS, type JobSummary } from './summaries.ts';
import { type Sought, jobsHolding } from './text-match.ts';

export interface Payload {
  /** As JSON; null for a plain JSON payload. */
  headers: string | null;
  /** The original bytes; null once pruned or erased. */
  body: Body | null;
  editedBody: string | null;
}

export interface JobDetail extends JobSummary, Payload {
  tries: (AttemptDetail & { number: number; at: number; ms: number; outcome: string })[];
  steps: { name: string; result: string | null }[];
  /** When a read last found its key at the destination, and how many records it had. */
  seen: { at: number; records: number } | null;
  actions: Omit<Action, 'flow' | 'job'>[];
}

export interface JobFilter extends Sought {
  flow: string;
  state?: StoredState | undefined;
  /** Dead letters in this state, or in `any`. */
  letter?: LetterState | 'any' | undefined;
  ids?: number[] | undefined;
  key?: string | undefined;
  group?: string | undefined;
  causes?: Cause[] | undefined;
  /** Leaves out waiting jobs that stand behind another of their `order` group. */
  headsOnly?: boolean | undefined;
  /** When it was received. */
  from?: number | undefined;
  to?: number | undefined;
}

export interface JobQuery extends JobFilter {
  limit?: number | undefined;
  cursor?: string | undefined;
  oldestFirst?: boolean | undefined;
}

export interface JobPage {
  items: JobSummary[];
  /** Null at the end. A text search can return a short or empty page and still have more. */
  next: string | null;
}

/** A text search reads no more than this many payloads for one page. */
const MOST_SEARCHED = 20_000;
/** A period with more jobs than this is too wide for its ids to narrow a search. */
const MOST_BOUNDED = 300_000;

const STAGES_OF: Partial<Record<StoredState, string>> = {
  waiting: `q.stage < ${CLAIMED} and q.stage <> ${STAGE.awaiting}`,
  running: `q.stage >= ${CLAIMED} and q.stage < ${CLAIMED + STAGE.awaiting}`,
  awaiting: `q.stage in (${STAGE.awaiting}, ${STAGE.awaiting + BEHIND}, ${STAGE.awaiting + CLAIMED})`,
};

/** A condition, with its values, for one of the ranges of an index that together hold the answer. */
type Part = [condition: string, ...values: Parameter[]];

/** The key as it was typed if the flow has it, and otherwise without its space or `#`. */
async function keyMeant(tx: Tx, flow: string, typed: string): Promise<{ key: string; ids: number[] }> {
  for (const key of new Set([typed, typed.trim(), bareKey(typed)])) {
    const ids = await tx.dialect.keys.find(flow, [key]);
    if (ids.length > 0) return { key, ids };
  }
  return { key: typed, ids: [] };
}

/** The tables, conditions and order for a filter. It starts from the smallest table that can hold the answer. */
async function plan(tx: Tx, filter: JobFilter) {
  const { flow, state, letter, group, causes, from, to } = filter;
  const meant = filter.key === undefined ? undefined : await keyMeant(tx, flow, filter.key);
  const ids = filter.ids ?? meant?.ids;
  const where: string[] = [];
  const parameters: Parameter[] = [];
  const need = (condition: string, ...values: (Parameter | undefined)[]) => {
    if (values.includes(undefined)) return;
    where.push(condition);
    parameters.push(...(values as Parameter[]));
  };

  const stages = state && STAGES_OF[state];
  let statuses: readonly string[] | undefined = letter === 'any' ? LETTER_STATES : letter && [letter];
  if (state && !stages && state !== 'done') statuses ??= state === 'dead' ? ['pending', 'discarded'] : [state];
  const isNarrow = ids !== undefined;
  const lead = isNarrow ? 'j' : statuses ? 's' : stages ? 'q' : 'j';
  const tables = {
    j: `jobs j ${JOINS}`,
    s: 'shelf s left join jobs j on j.id = s.id left join queue q on q.id = s.id',
    q: 'queue q left join jobs j on j.id = q.id left join shelf s on s.id = q.id',
  }[lead];

  // The `|| ''` keeps a planner from leaving the few rows named by id for an index of the whole flow.
  need(ids ? `j.flow || '' = ?` : `${lead}.flow = ?`, flow);
  if (stages) need(stages);
  if (filter.headsOnly) need(`q.stage < ${BEHIND}`);
  if (state === 'done') need(`q.id is null and coalesce(s.status, 'resolved') in ('replayed', 'resolved')`);

  need('j.id = any(?)', ids);
  need('j.key = ?', meant?.key);
  need('s.reason_group = ?', group);
  need('s.cause = any(?)', causes);
  need('j.received_at >= ?', from === undefined ? from : Math.ceil(from));
  need('j.received_at <= ?', to === undefined ? to : Math.floor(to));
  if (lead !== 'j' && (from ?? to) !== undefined) {
    // The shelf and the queue have no index by time, but that of the jobs tells which ids are worth reading.
    const [[first, last, count] = []] = await tx.tuples<[number | null, number | null, number]>(
      `select min(id), max(id), count(*) from (select id from jobs where flow = ?
         and kept in (${Object.values(KEPT).join(', ')}) and received_at between ? and ? limit ${MOST_BOUNDED}) as found`,
      flow,
      Math.ceil(from ?? 0),
      Math.floor(to ?? Number.MAX_SAFE_INTEGER),
    );
    if (count !== MOST_BOUNDED) need(`${lead}.id between ? and ?`, first ?? 0, last ?? 0);
  }
  const order = lead === 'j' && !isNarrow ? ['j.received_at', 'j.id'] : [`${lead}.id`];
  // A job whose payload is gone is not listed, but its key can be searched for.
  const kept = filter.text ? Object.values(KEPT) : [KEPT.whole];
  const byKept = lead === 'j' && !isNarrow ? kept.map((each) => `j.kept = ${each}`) : ['true'];
  const parts: Part[] = statuses?.map((status) => ['s.status = ?', status]) ?? byKept.map((condition) => [condition]);
  return { tables, where, parameters, need, order, statuses, parts };
}

/** A job in the queue has no reason of its own: it waits for an earlier job, or for what its last try met. */
async function withWaitingReasons(tx: Tx, jobs: JobSummary[]): Promise<JobSummary[]> {
  const ids = jobs.filter(({ state }) => state === 'waiting').map(({ id }) => id);
  if (ids.length === 0) return jobs;
  const details = await tx.tuples<[number, string | null]>(
    `select job, detail from attempts a where job = any(?) and number = (select max(number) from attempts where job = a.job)`,
    ids,
  );
  const reasons = new Map(details.map(([id, detail]) => [id, (JSON.parse(detail ?? '{}') as AttemptDetail).reason]));
  const waits = await waitsOf(tx, ids);
  return jobs.map((job) => {
    const link = waits.get(job.id);
    if (!link) return { ...job, reason: reasons.get(job.id) ?? job.reason };
    const state = link.state === 'dead' || link.state === 'absent' ? link.state : 'underWay';
    return { ...job, nextAt: null, reason: say(`link.${state}`, { flow: link.flow, key: link.key }) };
  });
}

export async function listJobs(tx: Tx, query: JobQuery): Promise<JobPage> {
  const { limit = 50, cursor, oldestFirst, text } = query;
  const { tables, where, parameters, need, order, parts } = await plan(tx, query);
  const position = cursor?.split('-').map((part) => Math.trunc(Number(part)) || 0);
  if (position?.length === order.length) {
    need(`(${order.join(', ')}) ${oldestFirst ? '>' : '<'} (${order.map(() => '?').join(', ')})`, ...position);
  }
  const window = text ? MOST_SEARCHED : limit + 1;
  const idOf = (candidate: number[]) => candidate.at(-1) as number;
  const sorted = order.map((column) => `${column} ${oldestFirst ? 'asc' : 'desc'}`).join(', ');
  const inOrder = (a: number[], b: number[]) =>
    (oldestFirst ? 1 : -1) * (Number(a[0]) - Number(b[0]) || idOf(a) - idOf(b));
  let candidates: number[][] = [];
  // One part at a time is read in the index's order. Several at once would all be read and then sorted.
  for (const [part, ...values] of parts) {
    const sql = `select ${order.join(', ')} from ${tables} where ${[...where, part].join(' and ')} order by ${sorted} limit ?`;
    const merged = candidates.concat(await tx.tuples<number[]>(sql, ...parameters, ...values, window));
    candidates = merged.sort(inOrder).slice(0, window);
  }
  let found = candidates;
  if (text) {
    const matching = new Set(await jobsHolding(tx, candidates.map(idOf), query, limit + 1));
    found = candidates.filter((candidate) => matching.has(idOf(candidate)));
  }
  const last = found.length > limit ? found[limit - 1] : candidates.length === window ? candidates.at(-1) : undefined;
  const jobs = await jobsById(tx, found.slice(0, limit).map(idOf));
  return { items: await withWaitingReasons(tx, jobs), next: last?.join('-') ?? null };
}

async function matching(tx: Tx, filter: JobFilter) {
  const { tables, where, parameters, need, order, statuses, parts } = await plan(tx, filter);
  if (statuses?.length === 1) need('s.status = ?', statuses[0]);
  else if (statuses) need('s.status = any(?)', statuses);
  else need(`(${parts.map(([condition]) => condition).join(' or ')})`);
  const conditions = where.join(' and ');
  if (filter.text) {
    const all = await tx.column<number>(`select ${order.at(-1)} from ${tables} where ${conditions}`, ...parameters);
    const ids = await jobsHolding(tx, all, filter);
    return { sql: `from ${statuses ? 'shelf' : 'jobs'} s where s.id = any(?)`, parameters: [ids] };
  }
  // SQLite makes an unused join all the same when it counts, which costs fifty times the count itself.
  const isShelfAlone = tables.startsWith('shelf') && !/\b[jq]\./.test(conditions);
  return { sql: `from ${isShelfAlone ? 'shelf s' : tables} where ${conditions}`, parameters };
}

export async function countJobs(tx: Tx, filter: JobFilter): Promise<number> {
  const { sql, parameters } = await matching(tx, filter);
  return (await tx.column<number>(`select count(*) ${sql}`, ...parameters))[0] ?? 0;
}

/** Shelved jobs that a replay treats alike. */
export interface LetterKind {
  cause: Cause | null;
  /** Empty unless it is in doubt. */
  progress: Progress;
  count: number;
}

/** Counts shelved jobs without reading them one by one. */
export async function letterKinds(tx: Tx, filter: JobFilter): Promise<LetterKind[]> {
  const { sql, parameters } = await matching(tx, filter);
  const rows = await tx.tuples<[Cause | null, string | null, number]>(
    `select s.cause, case when s.progress like '%"doubt"%' then s.progress end, count(*) ${sql} group by 1, 2`,
    ...parameters,
  );
  return rows.map(([cause, progress, count]) => ({
    cause,
    progress: letterProgress({ cause, progress, at: 0 }),
    count,
  }));
}

export interface LetterGroup {
  group: string;
  cause: Cause;
  /** The reason with its ids and numbers masked, and without the count of attempts. */
  pattern: Text;
  count: number;
  firstAt: number;
  lastAt: number;
  exampleId: number;
}

/** Dead letters by cause, largest group first. Open ones unless the filter says otherwise. */
export async function groupLetters(tx: Tx, filter: JobFilter, limit = 200): Promise<LetterGroup[]> {
  const { sql, parameters } = await matching(tx, { ...filter, letter: filter.letter ?? 'pending' });
  const rows = await tx.all<Omit<LetterGroup, 'cause' | 'pattern'>>(
    `select s.reason_group as "group", count(*) as count, min(s.at) as first_at, max(s.at) as last_at, min(s.id) as example_id
     ${sql} group by s.reason_group order by 2 desc, 1 limit ?`,
    ...parameters,
    limit,
  );
  const examples = await jobsById(
    tx,
    rows.map(({ exampleId }) => exampleId),
  );
  return rows.map((row, at) => ({
    ...row,
    cause: examples[at]?.cause as Cause,
    pattern: patternOf(examples[at]?.reason ?? ''),
  }));
}

export async function payloads(tx: Tx, ids: number[]): Promise<(Payload & { id: number })[]> {
  const rows = await tx.all<{
    id: number;
    headers: string | null;
    body: string | null;
    bytes: Uint8Array | null;
    editedBody: string | null;
  }>(
    `select j.id, j.headers, ${PAYLOAD.body} as body, ${PAYLOAD.bytes} as bytes, e.body as edited_body
     from jobs j left join edits e on e.job = j.id where j.id = any(?) order by j.id`,
    ids,
  );
  return rows.map((row) => ({ id: row.id, headers: row.headers, body: bodyOf(row), editedBody: row.editedBody }));
}

/** The jobs among `ids` whose last try was a read that found their record. */
export function endedAsFound(tx: Tx, ids: number[]): Promise<number[]> {
  return tx.column(
    `select job from attempts a where job = any(?) and outcome = 'found'
       and number = (select max(number) from attempts where job = a.job)`,
    ids,
  );
}

export async function showJob(tx: Tx, id: number): Promise<JobDetail | undefined> {
  const [summary] = await withWaitingReasons(tx, await jobsById(tx, [id]));
  const [payload] = await payloads(tx, [id]);
  if (!summary || !payload) return undefined;
  const tries = await tx.all<AttemptRow>(
    'select number, at, ms, outcome, detail from attempts where job = ? order by number desc limit 200',
    id,
  );
  return {
    ...summary,
    ...payload,
    tries: tries
      .reverse()
      .map(({ detail, ...attempt }) => ({ ...attempt, ...(JSON.parse(detail ?? '{}') as AttemptDetail) })),
    steps: (await steps(tx, id)).map(({ name, result }) => ({ name, result })),
    seen: (await tx.one<NonNullable<JobDetail['seen']>>('select at, records from sightings where job = ?', id)) ?? null,
    actions: (await readActions(tx, 'job = ? order by id', id)).map(({ at, who, action, note }) => ({
      at,
      who,
      action,
      note,
    })),
  };
}

/** What people did to a flow and its jobs, newest first. */
export function listActions(
  tx: Tx,
  flow: string,
  limit = 100,
  before = Number.MAX_SAFE_INTEGER,
): Promise<(Action & { id: number })[]> {
  return readActions(tx, 'flow = ? and id < ? order by id desc limit ?', flow, before, limit);
}
