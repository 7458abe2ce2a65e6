import { quoteName } from '../../../io/sql/statement.ts';
import { type Grouping, type PlanReader, type Scan, tableCalled } from './facts.ts';

interface Step {
  id: number;
  parent: number;
  detail: string;
}

const SUBQUERY = /^(?:CO-ROUTINE|MATERIALIZE) /;
const READ = /^(SCAN|SEARCH) (\S+)(?: USING (?:COVERING )?(?:INDEX (\S+)|((?:INTEGER )?PRIMARY KEY)))?/;

export const sqlitePlans: PlanReader = {
  viewsQuery: "SELECT name, sql AS definition FROM sqlite_schema WHERE type = 'view'",
  async read({ statement, sources, ask }) {
    const steps = (await ask(`EXPLAIN QUERY PLAN ${statement.sql}`, statement.values)) as unknown as Step[];
    const tables = (await ask("SELECT name FROM sqlite_schema WHERE type = 'table'")).map(({ name }) => name as string);
    const scans = new Map<Step, Scan>();
    for (const step of steps) {
      const [, verb, alias = '', index, primary] = READ.exec(step.detail) ?? [];
      const table = tableCalled(alias, tables, sources);
      if (table === undefined) continue;
      // An automatic index is built from the whole table for this one query.
      const isFull = verb === 'SCAN' || step.detail.includes('AUTOMATIC');
      const [size] = isFull ? await ask(`SELECT count(*) AS size FROM ${quoteName(table, 'sqlite')}`) : [];
      scans.set(step, {
        table,
        isFull,
        index: index ?? primary,
        rows: size?.size as number | undefined,
        hasKey: undefined,
      });
    }
    const stepsUnder = (step: Step): Step[] => [
      step,
      ...steps.filter(({ parent }) => parent === step.id).flatMap(stepsUnder),
    ];
    const groupings = steps
      .filter(({ detail }) => SUBQUERY.test(detail))
      .map((step): Grouping => {
        const own = stepsUnder(step).flatMap((each) => scans.get(each) ?? []);
        return { scans: own, isNarrowed: !own[0]?.isFull, filtersAfter: false };
      });
    return { scans: [...scans.values()], groupings };
  },
};
