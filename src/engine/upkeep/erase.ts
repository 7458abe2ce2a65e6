import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import type { Erasable } from '../../store/ops/erase.ts';
import { INBOX_PREFIX } from '../../store/ops/inbox.ts';
import { mentionOf } from '../../store/ops/mentions.ts';
import { checkFlowName } from '../flows.ts';
import { snapshotKind } from '../lookups/preload.ts';
import { searchSnapshots } from '../lookups/snapshots.ts';
import type { Engine } from '../model.ts';
import { RELAY_PREFIX } from '../status.ts';

/** Jobs that have one of the keys, or that mention the text. */
export interface EraseQuery {
  keys?: (string | number | bigint)[] | undefined;
  /** Such as an email address. It matches whole words, in any case. */
  text?: string | undefined;
  /** Every flow unless set, those that have left the config too. */
  flow?: string | undefined;
}

export interface Erasure {
  jobs: number;
  /** Of those, the ones that are discarded without having been delivered. */
  unfinished: number;
  flows: Record<string, { jobs: number; unfinished: number; exampleKeys: string[] }>;
  /** By look-up: the preloaded rows that mention the text. They stay, since without one a job would go out wrong. */
  leftInLookups: Record<string, number>;
}

const SHORTEST_TEXT = 3;
const JOBS_PER_COMMIT = 100;

function readQuery({ keys = [], text }: EraseQuery) {
  const query = { keys: keys.flatMap((key) => toKey(key) ?? []), text: text?.trim() };
  if (query.text === undefined ? query.keys.length === 0 : query.text.length < SHORTEST_TEXT) {
    throw new RefloatError('nothing_chosen', say('error.nothingToErase', { shortest: SHORTEST_TEXT }));
  }
  return query;
}

/** Order 501 and customer 501 are different people's. A key is the same only where it is read alike from one source. */
function refuseAmbiguous(engine: Engine, jobs: Erasable[]): void {
  const flows = [...new Set(jobs.map(({ flow }) => flow))];
  const meanings = flows.map((name) => {
    const { source, key, split } = engine.flows.get(name) ?? {};
    return source ? JSON.stringify([source.name, typeof key === 'function' ? key.text : key, split?.text]) : name;
  });
  if (new Set(meanings).size < 2) return;
  const message = say('error.ambiguousKey', { flows });
  throw new RefloatError('ambiguous_key', message, { hint: say('error.ambiguousKey.hint') });
}

async function findJobs(engine: Engine, query: EraseQuery): Promise<Map<string, Erasable[]>> {
  const { store } = engine;
  const { keys, text } = readQuery(query);
  if (query.flow !== undefined) await checkFlowName(engine, query.flow);
  const holdsJobs = (scope: string) => !scope.includes(':') || scope.startsWith(INBOX_PREFIX);
  const flows = Object.keys(await store.totals()).filter(
    (scope) => holdsJobs(scope) && !scope.startsWith(RELAY_PREFIX) && scope === (query.flow ?? scope),
  );
  const pages = await Promise.all(flows.map((flow) => store.jobsWithKeys(flow, keys)));
  refuseAmbiguous(engine, pages.flat());
  for (let after: number | null = 0; text !== undefined && after !== null;) {
    const page: { found: Erasable[]; next: number | null } = await store.jobsMentioning(text, after);
    pages.push(page.found.filter(({ flow }) => flows.includes(flow)));
    after = page.next;
  }
  return Map.groupBy(new Map(pages.flat().map((job) => [job.id, job])).values(), ({ flow }) => flow);
}

async function findPreloaded(engine: Engine, query: EraseQuery) {
  const { text } = readQuery(query);
  return text === undefined ? [] : searchSnapshots(engine, mentionOf(text));
}

function summarise(byFlow: Map<string, Erasable[]>, preloaded: Awaited<ReturnType<typeof findPreloaded>>): Erasure {
  const count = (jobs: Erasable[]) => ({
    jobs: jobs.length,
    unfinished: jobs.filter((job) => job.isUnfinished).length,
  });
  const exampleKeys = (jobs: Erasable[]) => [...new Set(jobs.map(({ key }) => key))].slice(0, 5);
  const flows = [...byFlow].map(([flow, jobs]) => [flow, { ...count(jobs), exampleKeys: exampleKeys(jobs) }] as const);
  const left = preloaded.filter(({ isUsed }) => isUsed).map(({ name, keys }) => [name, keys.length] as const);
  return {
    ...count([...byFlow.values()].flat()),
    flows: Object.fromEntries(flows),
    leftInLookups: Object.fromEntries(left),
  };
}

/** What `erase` would take. */
export async function countErasable(engine: Engine, query: EraseQuery): Promise<Erasure> {
  return summarise(await findJobs(engine, query), await findPreloaded(engine, query));
}

/** Removes payloads for good and keeps their keys, so that a repeat is still known. A SQLite file is then rewritten. */
export async function erase(engine: Engine, query: EraseQuery, { who }: { who: string }): Promise<Erasure> {
  const { store } = engine;
  const byFlow = await findJobs(engine, query);
  // Records first: if this is cut short, running it again still finds their jobs.
  const keys = Object.fromEntries([...byFlow].map(([flow, jobs]) => [flow, jobs.map(({ key }) => key)]));
  const asked = readQuery(query);
  for (const flow of query.flow === undefined ? engine.flows.keys() : [query.flow])
    (keys[flow] ??= []).push(...asked.keys);
  let position: [string, string] | null = ['', ''];
  while (position) position = await store.scrubRecords({ text: asked.text, keys }, position);
  const preloaded = await findPreloaded(engine, query);
  for (const { name, isUsed, keys } of preloaded) if (!isUsed) await store.deleteRecords(snapshotKind(name), keys);

  for (const [flow, jobs] of byFlow) {
    const ids = jobs.map(({ id }) => id);
    while (ids.length > 0) await store.eraseJobs(flow, ids.splice(0, JOBS_PER_COMMIT), who);
    engine.wake(flow);
  }
  await store.purge();
  return summarise(byFlow, preloaded);
}
