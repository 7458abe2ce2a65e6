import { bodyBytes } from '../core/body.ts';
import { RefloatError } from '../core/errors.ts';
import { type Cause, isDeadForItsData } from '../core/job.ts';
import { stringifyJson } from '../core/json.ts';
import { editedPayload } from '../core/payload-edit.ts';
import { say, worded } from '../core/sentences/index.ts';
import { checkFlowName } from '../engine/flows.ts';
import { entriesFor, eventOfJob, readHeaders } from '../engine/intake/entries.ts';
import { listJobs, storeFilter } from '../engine/jobs.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { CSV_START, csvRow } from '../io/files/csv-writer.ts';
import type { JobDetail, JobFilter } from '../store/ops/search.ts';
import type { JobSummary } from '../store/ops/summaries.ts';
import type { Paging } from './records.ts';
import type { Editing, Letter, LetterFilter, LetterGroups } from './replay/types.ts';
import { allJobs } from './stored-jobs.ts';

function nextFor(cause: Cause): LetterGroups['groups'][number]['next'] {
  if (isDeadForItsData(cause) || cause === 'crashed') return 'look';
  return cause === 'in-doubt' || cause === 'stuck' ? 'check' : 'replay';
}

export function jobFilterOf(engine: Engine, filter: LetterFilter): JobFilter {
  const { flow, state = 'pending', ids, key, group, causes, text, from, to } = filter;
  const which = state === 'filtered' || state === 'conflict' ? { state } : { letter: state };
  return storeFilter(engine, { flow, ids, key, group, causes, text, from, to, ...which });
}

/** For an action. A selector that is empty, as from an unset variable, must not come to mean all. */
export function chosenBy(engine: Engine, filter: LetterFilter): JobFilter {
  for (const name of ['ids', 'key', 'group', 'causes', 'text'] as const) {
    if (filter[name] !== undefined && String(filter[name]).replaceAll('\0', '').trim() === '')
      throw new RefloatError('nothing_chosen', say('letters.emptySelector', { name }));
  }
  return jobFilterOf(engine, filter);
}

function letterOf({ letter, state, ...job }: JobSummary): Letter {
  return { ...job, state: letter ?? (state as Letter['state']) };
}

export const listLetters = async (engine: Engine, query: LetterFilter & Paging) => {
  const { limit, cursor } = query;
  const { items, next } = await listJobs(engine, { ...jobFilterOf(engine, query), limit, cursor, oldestFirst: true });
  return { items: items.map(letterOf), next };
};

export async function countLetters(engine: Engine, filter: LetterFilter): Promise<number> {
  await checkFlowName(engine, filter.flow);
  return engine.store.countJobs(jobFilterOf(engine, filter));
}

export async function groupLetters(engine: Engine, filter: LetterFilter): Promise<LetterGroups> {
  const total = await countLetters(engine, filter);
  const groups = await engine.store.groupLetters(jobFilterOf(engine, filter));
  return {
    total,
    groups: groups.map((group) => ({ ...group, next: nextFor(group.cause), advice: say(`letters.${group.cause}`) })),
  };
}

const COLUMNS = [
  'id',
  'flow',
  'key',
  'state',
  'cause',
  'reason',
  'attempts',
  'doubt',
  'receivedAt',
  'changedAt',
  'bodyEncoding',
  'body',
  'editedBody',
  'closedBy',
  'closedBecause',
] as const;

/** The letters in runs that fit in memory with their payloads. */
async function* exportPages(engine: Engine, filter: LetterFilter): AsyncGenerator<JobSummary[]> {
  for await (const jobs of allJobs(engine, jobFilterOf(engine, filter))) {
    for (const { length } of await engine.store.payloadPages(jobs.map(({ id }) => id))) yield jobs.splice(0, length);
  }
}

export async function* exportLetters(
  engine: Engine,
  filter: LetterFilter,
  format: 'csv' | 'jsonl',
  isConcealed = false,
) {
  // A reason may have been stored before its secret was known. A payload is the user's own, and may be added again.
  const shown = (row: Record<string, unknown>, name: string) => {
    const value = row[name];
    return (isConcealed || name === 'reason') && typeof value === 'string' ? engine.secrets.redact(value) : value;
  };
  await checkFlowName(engine, filter.flow);
  if (format === 'csv') yield CSV_START + csvRow(COLUMNS);
  for await (const jobs of exportPages(engine, filter)) {
    const ids = jobs.map(({ id }) => id);
    const closings = new Map(worded(await engine.store.closingActions(ids)).map((each) => [each.job, each]));
    const payloads = new Map((await engine.store.payloads(ids)).map((each) => [each.id, each]));
    for (const job of jobs) {
      const { body = null, editedBody = null } = payloads.get(job.id) ?? {};
      const isBinary = body instanceof Uint8Array;
      // A letter that was replayed and died again is open, whoever replayed it.
      const closing = job.letter === 'pending' ? undefined : closings.get(job.id);
      const row: Record<string, unknown> = {
        ...worded(letterOf(job)),
        receivedAt: new Date(job.receivedAt),
        changedAt: new Date(job.at),
        bodyEncoding: isBinary ? 'base64' : 'utf8',
        body: isBinary ? bodyBytes(body).toString('base64') : body,
        editedBody,
        closedBy: closing?.who ?? null,
        closedBecause: closing?.note ?? null,
      };
      yield format === 'csv'
        ? csvRow(COLUMNS.map((name) => shown(row, name)))
        : `${stringifyJson(Object.fromEntries(COLUMNS.map((name) => [name, shown(row, name)])))}\n`;
    }
  }
}

/** The key that an edited payload has, where the job's key came from its payload and is now another. */
async function keyAfterEdit(flow: Flow, job: JobDetail, editedBody: string) {
  const { body } = job;
  if (body === null || typeof flow.key !== 'function' || job.cause === 'unreadable') return undefined;
  const entryOf = async (edited: string | null) =>
    (await entriesFor(flow, { ...eventOfJob({ ...job, body, editedBody: edited }), isWanted: true, isItem: true }))[0];
  const before = await entryOf(job.editedBody);
  const after = await entryOf(editedBody);
  const hasChanged = before?.key === job.key && after?.key && after.key !== job.key;
  return hasChanged ? { key: after.key, group: after.group } : undefined;
}

export async function editLetter(engine: Engine, id: number, text: string, by: Editing): Promise<void> {
  const job = await engine.store.showJob(id);
  const isTransformed = engine.flows.get(job?.flow ?? '')?.transform !== undefined;
  const body = await editedPayload(text, { body: job?.body ?? '', headers: readHeaders(job?.headers), isTransformed });
  const flow = engine.flows.get(job?.flow ?? '');
  const rekeyed = flow && job && (await keyAfterEdit(flow, job, body));
  const edit = await engine.store.editLetter({ id, body, who: by.who, note: by.reason, edits: by.edits, rekeyed });
  if (edit.is === 'overtaken')
    throw new RefloatError('changed_meanwhile', say('letters.editedMeanwhile', { who: edit.who }));
  if (edit.is === 'closed') throw new RefloatError('not_open', say('letters.notOpen', { job: id }));
  if (edit.is === 'inDoubt')
    throw new RefloatError('key_in_doubt', say('letters.keyInDoubt', { key: job?.key ?? '' }), {
      hint: say('letters.keyInDoubtHint'),
    });
  if (edit.is === 'taken')
    throw new RefloatError('key_taken', say('letters.keyTaken', { key: rekeyed?.key ?? '', job: edit.by }), {
      hint: say('letters.keyTakenHint'),
    });
}

/** A person agrees to a number of letters, and more may have died since. */
export function requireAtMost(atMost: number | undefined, found: number): void {
  if (atMost === undefined || found <= atMost) return;
  throw new RefloatError('count_changed', say('letters.countChanged', { count: found }));
}

export async function closeLetters(
  engine: Engine,
  filter: LetterFilter,
  {
    atMost,
    ...how
  }: { as: 'resolved' | 'discarded'; who: string; note: string | undefined; atMost?: number | undefined },
): Promise<number> {
  await checkFlowName(engine, filter.flow);
  // All are chosen before any is closed, so that those that die meanwhile are left alone.
  const pages: number[][] = [];
  for await (const jobs of allJobs(engine, chosenBy(engine, filter))) pages.push(jobs.map(({ id }) => id));
  requireAtMost(atMost, pages.flat().length);
  let closed = 0;
  for (const ids of pages) closed += (await engine.store.closeLetters({ ...how, ids })).length;
  engine.wake(filter.flow);
  return closed;
}
