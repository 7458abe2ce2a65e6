import type { Gate } from '../../core/gate.ts';
import { isRecord, parseJson, stringifyJson } from '../../core/json.ts';
import { inWords, isSentence } from '../../core/sentences/index.ts';
import { ACTIONS, CLAIMED, KEPT, STAGE, type DifferenceRow, type JobRow } from '../tables.ts';
import { Contention, type Tx } from '../tx.ts';
import { gates, saveGate } from './gates.ts';
import { cancel, closeLetters, lockJobs } from './letters.ts';
import { forgetWaits } from './links.ts';
import { mentionOf, searchableText } from './mentions.ts';
import { countWithinBytes } from './pages.ts';
import { dropPayloads } from './prune.ts';
import { swapRecord } from './records.ts';
import { bodyOf } from './rows.ts';
import { PAYLOAD } from './shared-bodies.ts';

const JOBS_PER_PAGE = 5000;
const RECORDS_PER_PAGE = 200;
export const ERASED = '[erased]';

/** Where something may have been said about a job: the table, its column for the job, and the text. */
const REMARKS = [
  ['shelf', 'id', 'reason'],
  ['attempts', 'job', 'detail'],
  ['steps', 'job', 'result'],
  ['edits', 'job', 'body'],
  ['results', 'job', 'result'],
  ['waits', 'job', 'key'],
  ['actions', 'job', 'note'],
];

export interface Erasable {
  id: number;
  flow: string;
  key: string;
  /** 1 if it is queued or an open dead letter. */
  isUnfinished: number;
}

function erasable(tx: Tx, ids: number[]): Promise<Erasable[]> {
  return tx.all(
    `select id, flow, key, case when exists (select 1 from queue where id = j.id)
       or exists (select 1 from shelf where id = j.id and status = 'pending') then 1 else 0 end as is_unfinished
     from jobs j where id = any(?) and kept <> ${KEPT.erased}`,
    ids,
  );
}

export async function jobsWithKeys(tx: Tx, flow: string, keys: string[]): Promise<Erasable[]> {
  return erasable(tx, await tx.dialect.keys.find(flow, keys));
}

/** Searches one page of the jobs past id `after`. `next` is null at the end. */
export async function jobsMentioning(tx: Tx, text: string, after: number) {
  const sizes = await tx.tuples<[number, number | null]>(
    `select id, ${PAYLOAD.size} from jobs j where id > ? order by id limit ${JOBS_PER_PAGE}`,
    after,
  );
  const next = sizes[countWithinBytes(sizes.map(([, size]) => size)) - 1]?.[0] ?? null;
  const page = [after, next ?? after];
  const mentions = mentionOf(text);
  const ids: number[] = [];
  const sql = `select id, key, headers, ${PAYLOAD.body} as body, ${PAYLOAD.bytes} as bytes from jobs j
    where id > ? and id <= ? and flow not like 'relay.%'`;
  for (const job of await tx.all<JobRow>(sql, ...page)) {
    const body = searchableText(bodyOf(job) ?? '', job.headers);
    if (mentions(body) || mentions(job.key) || mentions(job.headers)) ids.push(job.id);
  }
  for (const [table, job, column] of REMARKS) {
    const remarks = `select ${job}, ${column} from ${table} where ${job} > ? and ${job} <= ? and ${column} is not null`;
    for (const [id, remark] of await tx.tuples<[number, string]>(remarks, ...page)) if (mentions(remark)) ids.push(id);
  }
  return { found: await erasable(tx, ids), next };
}

/**
 * Locks the jobs' lanes and their rows in the queue. A worker takes some rows before its destination's gate and others
 * after it, so no order of locking is safe: this waits for a row only while it holds nothing.
 */
async function lockQueued(tx: Tx, ids: number[]): Promise<void> {
  if (!tx.dialect.isConcurrent) return;
  const queued = 'select id from queue where id = any(?)';
  await tx.send('savepoint locking');
  for (;;) {
    await lockJobs(tx, ids);
    const locked = new Set(await tx.column<number>(`${queued} for update skip locked`, ids));
    const busy = (await tx.column<number>(queued, ids)).find((id) => !locked.has(id));
    if (busy === undefined) return;
    await tx.send('rollback to locking');
    await tx.column(`${queued} for update`, [busy]);
    await tx.send('rollback to locking');
  }
}

/** Discards those that are unfinished, and drops their payloads and all that was said about them. Keys stay. */
export async function eraseJobs(tx: Tx, flow: string, ids: number[], who: string): Promise<void> {
  // No worker claims them meanwhile. One that is sending finds its claim gone.
  await lockQueued(tx, ids);
  await tx.run(
    `update queue set stage = ${STAGE.retry}, worker = null where id = any(?) and (stage >= ${CLAIMED} or stage = ${STAGE.awaiting})`,
    ids,
  );
  await cancel(tx, { ids, who });
  await closeLetters(tx, { ids, who, as: 'discarded' });
  await dropPayloads(tx, ids, KEPT.erased);
  await forgetWaits(tx, ids);
  if (await tx.one('select 1 from queue where id = any(?)', ids)) throw new Contention();
  await tx.run('update actions set note = null, sentence = null where job = any(?)', ids);
  await tx.run('delete from differences where flow = ? and job = any(?)', flow, ids);
  const left = await tx.column<number>('select id from jobs where id = any(?)', ids);
  await tx.insert(
    ACTIONS,
    left.map((job) => ({ flow, job, at: tx.now, who, action: 'erase', note: null })),
  );
}

export interface Traces {
  text: string | undefined;
  /** By flow. */
  keys: Record<string, string[]>;
}

/** The fields of a record that are free text, and so can quote a payload. */
const PROSE = new Set(['detail', 'reason', 'message', 'text', 'summary', 'evidence', 'failure', 'note']);

/** Blanks free text that mentions the erased text, or that belongs to an erased key. */
function createScrubber(mentions: (text: string) => boolean, keys: Set<unknown>) {
  const scrubber = { hasChanged: false, scrub };
  function scrub(value: unknown, isOfErased: boolean, field = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => scrub(item, isOfErased, field));
    if (isRecord(value) && !isSentence(value)) {
      const compared = 'field' in value ? [value.source, value.destination] : [];
      const isErased =
        isOfErased || keys.has(value.key) || compared.some((each) => typeof each === 'string' && mentions(each));
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, scrub(item, isErased, name)]));
    }
    if (typeof value !== 'string' && !isSentence(value)) return value;
    // A mismatch shows a field's value at each end.
    const isQuote =
      isSentence(value) || PROSE.has(field) || (isOfErased && ['source', 'sent', 'destination'].includes(field));
    if (!isQuote || value === ERASED || !(isOfErased || mentions(inWords(value)))) return value;
    scrubber.hasChanged = true;
    return ERASED;
  }
  return scrubber;
}

async function scrubGates(tx: Tx, mentions: (text: string) => boolean): Promise<void> {
  const quotes = ({ open }: Gate) => open !== undefined && mentions(inWords(open.reason));
  // Locking them stops every delivery, and hardly ever is there need.
  if (!Object.values(await gates(tx)).some(quotes)) return;
  for (const [name, gate] of Object.entries(await gates(tx, true))) {
    if (gate.open && quotes(gate)) await saveGate(tx, name, { ...gate, open: { ...gate.open, reason: ERASED } });
  }
}

/** Scrubs one page of reconciliations, incidents and the like. Returns where to go on from, or null at the end. */
export async function scrubRecords(tx: Tx, { text, keys }: Traces, after: [kind: string, id: string]) {
  const mentions = text === undefined ? () => false : mentionOf(text);
  const keysOf = new Map(Object.entries(keys).map(([flow, ofFlow]) => [flow, new Set(ofFlow)]));
  const records = await tx.all<{ kind: string; id: string; revision: number; data: string }>(
    `select kind, id, revision, data from records where (kind, id) > (?, ?) order by kind, id limit ${RECORDS_PER_PAGE} for update`,
    ...after,
  );
  for (const { kind, id, revision, data } of records) {
    // A look-up's rows are values that jobs are still to be sent with.
    if (kind.startsWith('snapshot:')) continue;
    // The id of a record about a flow begins with its name. An explanation's goes on with `/KIND/KEY`.
    const [, flow = '', explained] = /^([^~/]*)(?:\/\w+\/(.*))?/s.exec(id) ?? [];
    const erased = keysOf.get(flow) ?? new Set<unknown>();
    const scrubber = createScrubber(mentions, erased);
    const scrubbed = scrubber.scrub(parseJson(data), kind === 'explanation' && erased.has(explained));
    if (scrubber.hasChanged) await swapRecord(tx, kind, id, revision, scrubbed);
  }
  const last = records.at(-1);
  if (last) return [last.kind, last.id] as typeof after;

  // First, since a worker has its gate before it touches a difference.
  await scrubGates(tx, mentions);
  for (const row of await tx.all<DifferenceRow>(`select flow, key, data from differences`)) {
    const scrubber = createScrubber(mentions, keysOf.get(row.flow) ?? new Set());
    const data = stringifyJson(scrubber.scrub(parseJson(row.data), false));
    if (scrubber.hasChanged)
      await tx.run('update differences set data = ? where flow = ? and key = ?', data, row.flow, row.key);
  }
  return null;
}
