import type { Call } from '../../../core/ports/runtime.ts';
import { paragraph, say, type Sentence, type Text } from '../../../core/sentences/index.ts';
import { type Database, type Row, recordsOf } from '../../../io/sql/database.ts';
import type { Statement } from '../../../io/sql/statement.ts';
import { type Grouping, MANY_ROWS, type PlanFacts, type Scan } from './facts.ts';
import { mysqlPlans } from './mysql.ts';
import { postgresPlans } from './postgres.ts';
import { sqlitePlans } from './sqlite.ts';

export interface QueryProblem {
  code: 'filter-not-pushed' | 'full-scan' | 'slow' | 'timed-out';
  evidence: Text;
  advice: Text;
}

export interface PlanReport {
  scans: Scan[];
  problems: QueryProblem[];
}

export interface Trial {
  keys: readonly string[];
  asLiterals: boolean;
}

const KEYS_EXPLAINED = 5;
const READERS = { mysql: mysqlPlans, postgres: postgresPlans, sqlite: sqlitePlans };

/** What keeps a filter out of a view, most telling first. */
const BLOCKERS: [RegExp, Sentence][] = [
  [/\bLIMIT\s+\d|\bFETCH\s+FIRST\b/i, say('audit.cause.limit')],
  [/\)\s*OVER\b/i, say('audit.cause.window')],
  [/\bROLLUP\b/i, say('audit.cause.rollup')],
];
const USUAL_CAUSE = say('audit.cause.usual');
const CURE = say('audit.copyView');

const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
const rowsOf = (scan: Scan) => scan.rows ?? 0;

/** The query with the definitions of the views that it reads, and of those that they read. */
function sourcesOf(query: string, views: Row[]): string {
  const words = wordsOf(query);
  const used = views.filter(({ name }) => words.has(String(name).toLowerCase()));
  const others = views.filter((view) => !used.includes(view));
  return used.length === 0
    ? query
    : sourcesOf([query, ...used.map(({ definition }) => String(definition))].join('\n'), others);
}

function wholeGrouping({ scans, filtersAfter }: Grouping, sources: string): QueryProblem {
  const largest = scans.reduce((a, b) => (rowsOf(b) > rowsOf(a) ? b : a));
  const grouping = say(/\bGROUP\s+BY\b/i.test(sources) ? 'audit.notPushed.groupBy' : 'audit.notPushed.view');
  const place = largest.hasKey === undefined ? say('audit.notPushed.orNoIndex', { place: grouping }) : grouping;
  const how = say(filtersAfter ? 'audit.notPushed.having' : 'audit.notPushed.whole');
  const cause = filtersAfter ? USUAL_CAUSE : (BLOCKERS.find(([pattern]) => pattern.test(sources))?.[1] ?? USUAL_CAUSE);
  return {
    code: 'filter-not-pushed',
    evidence: say('audit.notPushed', { place, how, rows: rowsOf(largest), table: largest.table }),
    advice: paragraph(cause, CURE),
  };
}

function fullScan(scan: Scan): QueryProblem {
  return {
    code: 'full-scan',
    evidence: say('audit.fullScan', { table: scan.table, rows: rowsOf(scan) }),
    advice: say('audit.index', { table: scan.table, use: say(scan.hasKey ? 'audit.index.key' : 'audit.index.filter') }),
  };
}

function problemsOf({ scans, groupings }: PlanFacts, sources: string): QueryProblem[] {
  const explained = new Set<Scan>();
  const problems: QueryProblem[] = [];
  for (const grouping of groupings) {
    if (grouping.isNarrowed || grouping.scans.every((scan) => explained.has(scan))) continue;
    const isSmall = grouping.scans.every((scan) => rowsOf(scan) < MANY_ROWS);
    // A small summary that is joined to the main table, such as of tax rates, does no harm.
    if (isSmall && scans.length > grouping.scans.length && !grouping.filtersAfter) continue;
    for (const scan of grouping.scans) explained.add(scan);
    problems.push(wholeGrouping(grouping, sources));
  }
  const wasteful = scans.filter((scan) => scan.isFull && rowsOf(scan) >= MANY_ROWS && !explained.has(scan));
  return [...problems, ...wasteful.map(fullScan)];
}

/** Asks the database how it would look a key up, and says what is wrong with that. The query is not run. */
export async function readPlan(
  database: Database,
  statement: Statement,
  { keys, asLiterals }: Trial,
  call: Call,
): Promise<PlanReport> {
  const ask = async (sql: string, values: unknown[] = []) => recordsOf(await database.query({ sql, values }, call));
  const reader = READERS[database.dialect];
  const views = await ask(reader.viewsQuery);
  const sources = sourcesOf(statement.text, views);
  // The key is recognised in the plan by its value, so 1 is a poor choice beside `active = 1`.
  const taken = wordsOf(sources);
  const isTaken = (key: string) => Number(taken.has(key.toLowerCase()));
  const candidates = keys.toSorted((a, b) => isTaken(a) - isTaken(b)).slice(0, KEYS_EXPLAINED);
  const explain = async (asLiterals: boolean): Promise<PlanReport> => {
    for (const key of candidates) {
      const mentionsKey = (condition: unknown) =>
        typeof condition === 'string' && [...wordsOf(key)].every((word) => wordsOf(condition).has(word));
      const facts = await reader.read({
        statement: statement.bind({ keys: [key], asLiterals }),
        sources,
        mentionsKey,
        ask,
      });
      // MariaDB shows no plan for a key that it has already found to be absent.
      if (facts.scans.length > 0) return { scans: facts.scans, problems: problemsOf(facts, sources) };
    }
    return { scans: [], problems: [] };
  };
  const report = await explain(asLiterals);
  const unpushed = ({ problems }: PlanReport) => problems.filter(({ code }) => code === 'filter-not-pushed');
  const isSuspect = database.dialect === 'mysql' && !asLiterals && unpushed(report).length > 0;
  if (isSuspect && unpushed(await explain(true)).length === 0) {
    for (const problem of unpushed(report)) problem.advice = paragraph(say('audit.cause.bound'), CURE);
  }
  return report;
}
