import { DAY, HOUR, MINUTE, SECOND } from '../../core/units.ts';
import { TALLIES, TALLY_LOG } from '../tables.ts';
import type { Tx } from '../tx.ts';

// Each commit appends its counts to a log, so that writers never wait for one another. A chore folds the log
// into lifetime totals and into buckets of time. A scope is a flow's name, or `source:NAME`.

export type Counts = Record<string, number>;

export const SPANS = { fine: 5 * SECOND, coarse: 5 * MINUTE } as const;
const KEPT_FOR_MS = { fine: 2 * HOUR, coarse: 35 * DAY };
const LIFETIME = 0;
const MOST_FOLDED = 20_000;
/** Handlers and destinations name their own spans, perhaps after each job. This many get a count, by scope and kind. */
const MOST_SPAN_NAMES = 32;
const SPAN_KIND = /^span:[^:]*:/;
const OTHER_SPANS = '(others)';

type LogRow = [scope: string, at: number, counts: string];

const bucketOf = (at: number, span: number) => (span === LIFETIME ? 0 : at - (at % span));

export interface Bucket {
  scope: string;
  at: number;
  counts: Counts;
}

class Buckets {
  readonly #buckets = new Map<string, Bucket>();

  add(scope: string, at: number, name: string, amount: number): void {
    const id = `${at} ${scope}`;
    let bucket = this.#buckets.get(id);
    if (!bucket) this.#buckets.set(id, (bucket = { scope, at, counts: {} }));
    bucket.counts[name] = (bucket.counts[name] ?? 0) + amount;
  }

  addAll(buckets: Bucket[], span: number): this {
    for (const { scope, at, counts } of buckets) {
      for (const name in counts) this.add(scope, bucketOf(at, span), name, counts[name] as number);
    }
    return this;
  }

  list(): Bucket[] {
    return [...this.#buckets.values()].sort((a, b) => a.at - b.at);
  }
}

const readLog = (rows: LogRow[]) =>
  rows.map(([scope, at, counts]) => ({ scope, at, counts: JSON.parse(counts) as Counts }));

/** Runs at the end of every transaction that writes. */
export async function logCounts(tx: Tx): Promise<void> {
  await tx.insert(
    TALLY_LOG,
    [...tx.counts].map(([scope, counts]) => ({ scope, at: tx.now, counts: JSON.stringify(counts) })),
  );
}

/** Adds counts that were gathered outside the store, such as refused requests. */
export async function count(tx: Tx, buckets: Bucket[]): Promise<void> {
  await tx.insert(
    TALLY_LOG,
    buckets.map(({ scope, at, counts }) => ({ scope, at, counts: JSON.stringify(counts) })),
  );
}

/** The names of spans that have a count of their own. */
class SpanNames {
  readonly #byKind = new Map<string, Set<string>>();

  /** The name itself while there is room for it, and else the one that the rest of its kind share. */
  countedAs(scope: string, name: string): string {
    const kind = SPAN_KIND.exec(name)?.[0];
    if (kind === undefined || name === kind + OTHER_SPANS) return name;
    const names = this.#byKind.getOrInsertComputed(`${kind} ${scope}`, () => new Set());
    if (names.size < MOST_SPAN_NAMES) names.add(name);
    return names.has(name) ? name : kind + OTHER_SPANS;
  }
}

async function addTallies(tx: Tx, buckets: Bucket[], span: number): Promise<void> {
  await tx.insert(
    TALLIES,
    new Buckets()
      .addAll(buckets, span)
      .list()
      .flatMap(({ scope, at, counts }) =>
        Object.entries(counts).map(([name, amount]) => ({ span, at, scope, name, amount })),
      ),
    'on conflict (span, at, scope, name) do update set amount = tallies.amount + excluded.amount',
  );
}

/** A store from before the limit may have more names than fit. The smallest of them join the others. */
async function settleSpanNames(tx: Tx): Promise<SpanNames> {
  const names = new SpanNames();
  const stored = await tx.tuples<[scope: string, name: string, amount: number]>(
    `select scope, name, amount from tallies where span = ${LIFETIME} and name like 'span:%' order by amount desc`,
  );
  const surplus = stored.filter(([scope, name]) => names.countedAs(scope, name) !== name);
  for (const [scope, rows] of Map.groupBy(surplus, ([scope]) => scope)) {
    await tx.run(
      `delete from tallies where span = ${LIFETIME} and scope = ? and name = any(?)`,
      scope,
      rows.map(([, name]) => name),
    );
    const joined = rows.map(([, name, ms]) => ({ scope, at: 0, counts: { [names.countedAs(scope, name)]: ms } }));
    await addTallies(tx, joined, LIFETIME);
  }
  return names;
}

/** Returns true if there is more to fold. */
export async function foldTallies(tx: Tx): Promise<boolean> {
  const log = await tx.tuples<LogRow>(
    `delete from tally_log where id in (select id from tally_log order by id limit ${MOST_FOLDED}) returning scope, at, counts`,
  );
  if (log.length === 0) return false;
  const spanNames = await settleSpanNames(tx);
  const folded = new Buckets();
  for (const { scope, at, counts } of readLog(log)) {
    for (const name in counts)
      folded.add(scope, bucketOf(at, SPANS.fine), spanNames.countedAs(scope, name), counts[name] as number);
  }
  const fine = folded.list();
  for (const span of [LIFETIME, SPANS.fine, SPANS.coarse]) await addTallies(tx, fine, span);
  for (const name of ['fine', 'coarse'] as const) {
    await tx.run('delete from tallies where span = ? and at < ?', SPANS[name], tx.now - KEPT_FOR_MS[name]);
  }
  return log.length === MOST_FOLDED;
}

export interface SeriesQuery {
  /** `fine` buckets are kept 2 hours, and `coarse` ones 35 days. */
  span: keyof typeof SPANS;
  from: number;
  to?: number | undefined;
  /** Merges buckets into ones of this length. */
  stepMs?: number | undefined;
  names?: string[] | undefined;
}

async function read(
  tx: Tx,
  span: number,
  from: number,
  to: number,
  stepMs: number,
  names?: string[],
): Promise<Bucket[]> {
  const buckets = new Buckets();
  const stored = await tx.tuples<[string, number, string, number]>(
    `select scope, at - at % ? as bucket, name, sum(amount) from tallies
     where span = ? and at between ? and ? ${names ? 'and name = any(?)' : ''} group by 1, 2, 3`,
    stepMs || 1,
    span,
    bucketOf(from, span),
    to,
    ...(names ? [names] : []),
  );
  for (const [scope, at, name, amount] of stored) buckets.add(scope, at, name, amount);
  const log = readLog(
    await tx.tuples<LogRow>(
      'select scope, at, counts from tally_log where at between ? and ?',
      bucketOf(from, span),
      to,
    ),
  );
  for (const { counts } of names ? log : []) for (const name in counts) if (!names?.includes(name)) delete counts[name];
  return buckets.addAll(log, stepMs).list();
}

/** Counts over time, oldest first. Buckets in which nothing happened are left out. */
export function series(
  tx: Tx,
  { span, from, to = Number.MAX_SAFE_INTEGER, stepMs, names }: SeriesQuery,
): Promise<Bucket[]> {
  return read(tx, SPANS[span], Math.floor(from), Math.ceil(to), stepMs ?? SPANS[span], names);
}

/** Lifetime counts by scope. Pruning does not lower them. */
export async function totals(tx: Tx): Promise<Record<string, Counts>> {
  const buckets = await read(tx, LIFETIME, 0, Number.MAX_SAFE_INTEGER, LIFETIME);
  return Object.fromEntries(buckets.map(({ scope, counts }) => [scope, counts]));
}
