import { readFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { OptionsError, RefloatError, messageOf } from '../../core/errors.ts';
import { inWords, worded, type Worded } from '../../core/sentences/index.ts';
import { formatDuration, plural } from '../../core/units.ts';
import { describeDifference, describeEquivalence, describeRow } from '../../doctor/audit/describe.ts';
import type { EquivalenceAudit } from '../../doctor/audit/equivalence.ts';
import type { QueryAudit } from '../../doctor/audit/query.ts';
import { systemClock } from '../../io/clock.ts';
import { type CommonFlags, EXIT, addCommand, print, stopSignal } from '../command.ts';
import { bold, dim, green, plain, red, table } from '../text.ts';

type Flags = CommonFlags & Partial<Record<'url' | 'keys' | 'by' | 'ignore', string>>;

const ARGUMENTS = new Set<unknown>(['query', 'original', 'rewrite']);

function addAudit(parent: Command, usage: string, description: string): Command {
  return addCommand(parent, usage, description)
    .addOption(new Option('--url <url>', 'postgres://…, mysql://… or sqlite:FILE').env('DATABASE_URL'))
    .option('--keys <keys>', 'a query that gives keys to sample, or a list such as 1,2,3')
    .option('--samples <count>', 'how many keys to sample (default: 30)')
    .option('--timeout <duration>', 'the limit for one query (default: 30s)')
    .option('--budget <duration>', 'the limit for the whole audit (default: 2m)');
}

/** SQL is given in place, or as the name of a .sql file. */
async function sqlOf(text: string | undefined): Promise<string | undefined> {
  if (!text?.endsWith('.sql')) return text;
  const bytes = await readFile(text).catch((cause: unknown) => {
    throw new RefloatError('unreadable_file', `${text} cannot be read: ${messageOf(cause)}`, { cause });
  });
  return new TextDecoder().decode(bytes);
}

/** Runs an audit on options made from the flags, and words a mistake in them as the flag's. */
async function withFlags<T>(
  flags: Flags,
  run: (given: object, context: ReturnType<typeof contextNow>) => Promise<T>,
): Promise<T> {
  const { config, json, keys, by, ignore, ...rest } = flags;
  const list = (text: string) => text.split(',').map((name) => name.trim());
  const given = {
    ...rest,
    keys: await sqlOf(keys),
    ...(by && { by: list(by) }),
    ...(ignore && { ignore: list(ignore) }),
  };
  return run(given, contextNow()).catch((error: unknown) => {
    if (!(error instanceof OptionsError)) throw error;
    const named = error.mistakes.map(({ path: [name], ...mistake }) => ({
      ...mistake,
      path: [ARGUMENTS.has(name) ? `The ${name}` : `--${name}`],
    }));
    throw new RefloatError('invalid_options', new OptionsError(named).message);
  });
}

const contextNow = () => ({ baseDir: process.cwd(), clock: systemClock, signal: stopSignal() });
const milliseconds = (ms: number) => (ms < 10 ? `${ms.toFixed(1)}ms` : formatDuration(ms));

function queryText({ database, keys, ms, scans, problems }: Worded<QueryAudit>): string {
  const timed = keys.timed < keys.sampled ? `${keys.timed} of ${keys.sampled} keys` : plural(keys.timed, 'key');
  const times = ms
    ? `p50 ${bold(milliseconds(ms.p50))}, p95 ${bold(milliseconds(ms.p95))}, slowest ${milliseconds(ms.max)}`
    : 'none finished';
  const rows = scans.map(({ table, isFull, index, rows }) => [
    plain(table),
    isFull ? 'every row' : plain(`by ${index ?? 'key'}`),
    rows ?? '',
  ]);
  return [
    `${timed} on ${plain(database)}: ${times}${keys.empty > 0 ? `\n${plural(keys.empty, 'key')} gave no row.` : ''}`,
    rows.length > 0 && table(['table', 'read', 'rows (about)'], rows),
    ...problems.map(({ code, evidence, advice }) => `${red(code)}  ${plain(evidence)}\n${dim(plain(advice))}`),
    problems.length === 0 && green('Nothing is wrong with the plan or the time.'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function equivalenceText(audit: EquivalenceAudit): string {
  const { database, keys, ms, counts, examples } = audit;
  const scope = keys === null ? 'Every row' : plural(keys, 'key');
  const hidden = counts.onlyOriginal + counts.onlyRewrite + counts.different - examples.length;
  return [
    `${scope} on ${plain(database)}: the original took ${formatDuration(ms.original)}, the rewrite ${formatDuration(ms.rewrite)}.`,
    (audit.equivalent ? green : red)(plain(inWords(describeEquivalence(audit)))),
    examples.length > 0 &&
      table(
        ['row', 'difference'],
        examples.map((each) => [describeRow(each), describeDifference(each)].map(plain)),
      ),
    hidden > 0 && dim(`And ${plural(hidden, 'more row')}.`),
    !audit.equivalent && examples.length === 0 && dim('To compare the rest, leave those columns out with --ignore.'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function register(program: Command): void {
  const audit = program.command('audit').description('check a slow SQL look-up, and the rewrite that replaces it');
  const load = () => Promise.all([import('../../core/schema.ts'), import('../../doctor/audit/options.ts')]);

  addAudit(audit, 'query <sql>', 'time a query with {key} over sample keys, and read its plan')
    .option('--slow <duration>', 'a p95 over this is a problem (default: 100ms)')
    .option('--literal', 'MariaDB and MySQL: write each key into the SQL instead of binding it')
    .addHelpText(
      'after',
      `\nExample:\n  refloat audit query 'SELECT * FROM item_view WHERE id = {key}' --keys 'SELECT id FROM items'`,
    )
    .action(async (sql: string, flags: Flags) => {
      const [[{ parseOptions }, { queryAuditOptions }], { auditQuery }] = await Promise.all([
        load(),
        import('../../doctor/audit/query.ts'),
      ]);
      const query = await sqlOf(sql);
      const result = await withFlags(flags, async (given, context) =>
        worded(await auditQuery(parseOptions(queryAuditOptions, { ...given, query }), context)),
      );
      print(flags, result, () => queryText(result), result.problems.length > 0 ? EXIT.foundProblem : EXIT.fine);
    });

  addAudit(audit, 'equivalence <original> <rewrite>', 'compare the rows of a view with those of its rewrite')
    .option('--by <columns>', "the columns that identify a row, the key's first")
    .option('--ignore <columns>', 'columns to leave out')
    .addHelpText(
      'after',
      `\nExample:\n  refloat audit equivalence item_view scoped.sql --by id --keys 'SELECT id FROM items'`,
    )
    .action(async (first: string, second: string, flags: Flags) => {
      const [[{ parseOptions }, { equivalenceOptions }], { auditEquivalence }] = await Promise.all([
        load(),
        import('../../doctor/audit/equivalence.ts'),
      ]);
      const sides = { original: await sqlOf(first), rewrite: await sqlOf(second) };
      const result = await withFlags(flags, async (given, context) =>
        auditEquivalence(parseOptions(equivalenceOptions, { ...given, ...sides }), context),
      );
      print(flags, result, () => equivalenceText(result), result.equivalent ? EXIT.fine : EXIT.foundProblem);
    });
}
