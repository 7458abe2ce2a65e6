import { type FieldDifference, fieldDifferences, packFields, unpackFields } from '../../core/compare.ts';
import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { suggestion } from '../../core/suggest.ts';
import { KeyJoin, type Side } from '../../io/join/index.ts';
import { queryByKeys } from '../../io/sql/by-keys.ts';
import type { Result } from '../../io/sql/connection.ts';
import { type Session, recordsOf } from '../../io/sql/database.ts';
import type { Statement } from '../../io/sql/statement.ts';
import { sampleKeys } from './keys.ts';
import { type EquivalenceOptions, sidesOf } from './options.ts';
import { type AuditContext, runAudit } from './run.ts';

type Kind = 'onlyOriginal' | 'onlyRewrite' | 'different';

export interface RowDifference {
  kind: Kind;
  /** The key, then the row's other `by` values. */
  row: string[];
  fields: { field: string; original: string; rewrite: string }[];
}

export interface EquivalenceAudit {
  database: string;
  equivalent: boolean;
  /** Null where every row was compared. */
  keys: number | null;
  /** If either list has any, no rows were compared. */
  columns: { onlyOriginal: string[]; onlyRewrite: string[] };
  counts: Record<'same' | Kind, number>;
  examples: RowDifference[];
  ms: { original: number; rewrite: number };
}

const MOST_EXAMPLES = 20;

/** The rows of both sides, paired by what identifies them. */
class Comparison {
  readonly #options: EquivalenceOptions;
  readonly #keys: readonly string[] | undefined;
  /** Both sides are asked key by key, so the key identifies a row even if no column shows it. */
  readonly #isByKey: boolean;
  readonly join = new KeyJoin();
  readonly fields: Record<Side, string[]> = { left: [], right: [] };
  readonly #rules;

  constructor(options: EquivalenceOptions, keys: readonly string[] | undefined, isByKey: boolean) {
    this.#options = options;
    this.#keys = keys;
    this.#isByKey = isByKey;
    this.#rules = { zone: options.timezone, keepsEmptyText: true };
  }

  async read(side: Side, statement: Statement, session: Session, call: Call): Promise<void> {
    const keys = this.#keys;
    const bind = (keys: readonly unknown[]) => statement.bind({ keys });
    if (keys && statement.uses('key')) {
      for (const key of keys)
        this.#add(side, await queryByKeys(session, bind, [key], call), this.#isByKey ? [key] : []);
    } else if (keys && statement.uses('keys')) {
      this.#add(side, await queryByKeys(session, bind, keys, call), []);
    } else {
      const only = keys && new Set(keys);
      for await (const page of session.stream(bind([]), call)) this.#add(side, page, [], only);
    }
  }

  #add(side: Side, result: Result, prefix: string[], only?: Set<string>): void {
    const { by = [], ignore = [] } = this.#options;
    const names = result.columns.map(({ name }) => name);
    const unknown = by.find((name) => !names.includes(name));
    if (unknown !== undefined) {
      const message = say('audit.noColumn', {
        side: say(side === 'left' ? 'audit.original' : 'audit.rewrite'),
        name: unknown,
      });
      throw new RefloatError('invalid_query', message, { hint: suggestion(unknown, names) });
    }
    const fields = (this.fields[side] = names.filter((name) => !ignore.includes(name)).sort());
    for (const row of recordsOf(result)) {
      if (only && !only.has(toKey(row[by[0] as string]) ?? '')) continue;
      const pack = (columns: string[]) => columns.map((name) => row[name]);
      const identity = [...prefix, ...pack(by)];
      if (prefix.length > 0 && prefix[0] === toKey(identity[1])) identity.shift();
      this.join.add(side, packFields(identity, this.#rules), packFields(pack(fields), this.#rules));
    }
  }
}

/** Takes equal rows out of both lists, in whatever order they came, and gives what is left. */
function withoutEqual(left: string[], right: string[]): [string[], string[]] {
  if (left.length === 1 && right.length === 1 && left[0] === right[0]) return [[], []];
  const surplus = new Map<string, number>();
  for (const row of left) surplus.set(row, (surplus.get(row) ?? 0) + 1);
  for (const row of right) surplus.set(row, (surplus.get(row) ?? 0) - 1);
  const leftOver = (sign: number) =>
    [...surplus].flatMap(([row, count]) => Array<string>(Math.max(0, sign * count)).fill(row));
  return [leftOver(1).sort(), leftOver(-1).sort()];
}

async function tally(
  join: KeyJoin,
  names: string[],
  { counts, examples }: Pick<EquivalenceAudit, 'counts' | 'examples'>,
) {
  const named = ({ field, left, right }: FieldDifference) => ({ field, original: left, rewrite: right });
  for await (const page of join.groups()) {
    for (const { key, left, right } of page) {
      const [originals, rewrites] = withoutEqual(left, right);
      counts.same += left.length - originals.length;
      for (let at = 0; at < Math.max(originals.length, rewrites.length); at++) {
        const original = originals[at];
        const rewrite = rewrites[at];
        const kind = rewrite === undefined ? 'onlyOriginal' : original === undefined ? 'onlyRewrite' : 'different';
        counts[kind]++;
        if (examples.length === MOST_EXAMPLES) continue;
        const fields = kind === 'different' ? fieldDifferences(names, original as string, rewrite as string) : [];
        examples.push({ kind, row: unpackFields(key), fields: fields.map(named) });
      }
    }
  }
}

/**
 * Compares a view with its rewrite, row by row. Both are read in one snapshot, so that a change made meanwhile is no
 * difference. `suspects` are keys to try besides the sample.
 */
export async function auditEquivalence(
  options: EquivalenceOptions,
  context: AuditContext,
  suspects: readonly string[] = [],
): Promise<EquivalenceAudit> {
  const [original, rewrite] = sidesOf(options);
  return runAudit(options, context, async (database, call) => {
    const keys = options.keys && [
      ...new Set([...suspects, ...(await sampleKeys(database, options.keys, options.samples, call))]),
    ];
    const comparison = new Comparison(options, keys, original.uses('key') && rewrite.uses('key'));
    try {
      const ms = await database.snapshot(call, async (session) => {
        const timed = async (side: Side, statement: Statement) => {
          const startedAt = context.clock.elapsed();
          await comparison.read(side, statement, session, call);
          return Math.round(context.clock.elapsed() - startedAt);
        };
        // The rewrite is the quick one, and the likelier to hold a mistake.
        return { rewrite: await timed('right', rewrite), original: await timed('left', original) };
      });
      const { left, right } = comparison.fields;
      const columns = {
        onlyOriginal: left.filter((name) => !right.includes(name)),
        onlyRewrite: right.filter((name) => !left.includes(name)),
      };
      const found = { counts: { same: 0, onlyOriginal: 0, onlyRewrite: 0, different: 0 }, examples: [] };
      const hasSameColumns = columns.onlyOriginal.length + columns.onlyRewrite.length === 0;
      if (hasSameColumns) await tally(comparison.join, left, found);
      const equivalent = hasSameColumns && found.examples.length === 0;
      if (equivalent && found.counts.same === 0) {
        throw new RefloatError('audit_failed', say('audit.noRowsCompared'), { hint: say('audit.tryRealKeys') });
      }
      return { database: options.url.label, equivalent, keys: keys?.length ?? null, columns, ...found, ms };
    } finally {
      comparison.join.close();
    }
  });
}
