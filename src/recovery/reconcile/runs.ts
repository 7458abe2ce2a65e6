import { isDeepStrictEqual } from 'node:util';
import { RefloatError } from '../../core/errors.ts';
import { inWords, isSentence, say, type Text } from '../../core/sentences/index.ts';
import type { Engine } from '../../engine/model.ts';
import { CSV_START, csvRow } from '../../io/files/csv-writer.ts';
import { readRecord } from '../records.ts';
import { DIFFERENCE_KINDS, type Difference, type DifferenceKind, type Explanation, type Run } from './types.ts';

const PER_PAGE = 200;

export const explanationId = (flow: string, { kind, key }: Difference) => `${flow}/${kind}/${key}`;

export async function loadRun(engine: Engine, id: string): Promise<Run> {
  const run = await readRecord(engine, 'run', id);
  if (!run) throw new RefloatError('unknown_run', say('reconcile.unknownRun', { id }));
  return run;
}

/** It is still reading, or its process died. */
export const isUnfinishedRun = ({ problem }: Run) =>
  isSentence(problem?.message) && problem.message.$sentence === 'reconcile.unfinished';

/** Store format 1 kept a detail only as English, so nothing else can be compared with one of those. */
export function isSameDetail(one: Text, other: Text): boolean {
  return isSentence(one) && isSentence(other) ? isDeepStrictEqual(one, other) : inWords(one) === inWords(other);
}

/** What must stay the same for an explanation to hold. Of a mismatch, that is the values at the two ends. */
export function essenceOf({ detail, fields }: Difference): Text {
  const parts = fields?.map(({ field, source, destination }) =>
    say('difference.field', { field, source, destination }),
  );
  return parts ? say('difference.fields', { fields: parts }) : detail;
}

/** An explanation covers a difference only while it stays the same: a third copy is news again. */
async function withExplanations(engine: Engine, flow: string, differences: Difference[]): Promise<Difference[]> {
  const records = await engine.store.getRecords(
    'explanation',
    differences.map((each) => explanationId(flow, each)),
  );
  const known = new Map(records.map(({ id, data }) => [id, data]));
  return differences.map((difference) => {
    const { detail, ...explanation } = known.get(explanationId(flow, difference)) ?? {};
    return detail && isSameDetail(detail, essenceOf(difference))
      ? { ...difference, explanation: explanation as Explanation }
      : difference;
  });
}

export type Explained = NonNullable<Run['explained']>;

export function countExplained(differences: Difference[], into: Explained): void {
  for (const { kind, explanation } of differences) if (explanation) into[kind] = (into[kind] ?? 0) + 1;
}

export const totalOf = (explained: Explained) => Object.values(explained).reduce((sum, count) => sum + count, 0);

/** Stores a run's differences as they are found, a page to a record. */
export class DifferenceWriter {
  readonly #engine: Engine;
  readonly #run: Pick<Run, 'id' | 'flow'>;
  readonly explained: Explained = {};
  #pages = 0;

  constructor(engine: Engine, run: Pick<Run, 'id' | 'flow'>) {
    this.#engine = engine;
    this.#run = run;
  }

  /** Gives the keys of those that a person has explained. */
  async write(found: Difference[]): Promise<string[]> {
    if (found.length === 0) return [];
    const differences = await withExplanations(this.#engine, this.#run.flow, found);
    const explained = differences.filter(({ explanation }) => explanation).map(({ key }) => key);
    countExplained(differences, this.explained);
    differences.sort(byKey);
    const records = DIFFERENCE_KINDS.flatMap((kind, order) => {
      const ofKind = differences.filter((each) => each.kind === kind);
      return Array.from({ length: Math.ceil(ofKind.length / PER_PAGE) }, (_, page) => ({
        id: `${this.#run.id}/${order}/${String(this.#pages++).padStart(8, '0')}`,
        data: ofKind.slice(page * PER_PAGE, (page + 1) * PER_PAGE),
      }));
    });
    await this.#engine.store.putRecords('differences', records);
    return explained;
  }

  async discard(): Promise<void> {
    while ((await this.#engine.store.deleteRecords('differences', { prefix: `${this.#run.id}/` })) > 0);
  }
}

/** Numbers in their own order. */
export function byKey({ key: a }: Difference, { key: b }: Difference): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

export async function listDifferences(
  engine: Engine,
  run: Pick<Run, 'id' | 'flow'>,
  { kind, cursor }: { kind?: DifferenceKind | undefined; cursor?: string | undefined } = {},
): Promise<{ items: Difference[]; next: string | null }> {
  const start = `${run.id}/`;
  const prefix = kind ? `${start}${DIFFERENCE_KINDS.indexOf(kind)}/` : start;
  const limit = DIFFERENCE_KINDS.length + 1;
  const pages = await engine.store.listRecords('differences', { prefix, after: cursor && start + cursor, limit });
  const items: Difference[] = [];
  let taken = 0;
  while (items.length < PER_PAGE && taken < Math.min(pages.length, limit - 1))
    items.push(...(pages[taken++]?.data as Difference[]));
  const next = taken < pages.length ? (pages[taken - 1]?.id.slice(start.length) ?? null) : null;
  return { items: await withExplanations(engine, run.flow, items), next };
}

export async function* allDifferences(engine: Engine, run: Pick<Run, 'id' | 'flow'>, kind?: DifferenceKind) {
  let cursor: string | undefined;
  do {
    const page = await listDifferences(engine, run, { kind, cursor });
    yield page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

export const DIFFERENCES_HEAD = CSV_START + csvRow(['kind', 'key', 'detail', 'explanation', 'explained by']);

export function differenceRows(differences: Difference[], redact = (text: string) => text): string {
  return differences
    .map(({ kind, key, detail, explanation }) =>
      csvRow([kind, key, detail, explanation?.reason, explanation?.who].map((cell) => cell && redact(inWords(cell)))),
    )
    .join('');
}

export async function* exportDifferences(engine: Engine, id: string) {
  const run = await loadRun(engine, id);
  yield DIFFERENCES_HEAD;
  for await (const differences of allDifferences(engine, run)) yield differenceRows(differences, engine.secrets.redact);
}
