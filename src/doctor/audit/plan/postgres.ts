import { quoteName } from '../../../io/sql/statement.ts';
import type { Grouping, PlanReader, Scan } from './facts.ts';

interface Node {
  'Node Type': string;
  Plans?: Node[];
  Schema?: string;
  'Relation Name'?: string;
  Alias?: string;
  'Index Name'?: string;
  'Index Cond'?: string;
  'Recheck Cond'?: string;
  Filter?: string;
  'Plan Rows': number;
  'Group Key'?: string[];
  'Grouping Sets'?: unknown[];
}

// A table that was never analysed has no count, so its size stands in.
const SIZE = `SELECT CASE WHEN reltuples > 0 THEN reltuples ELSE pg_relation_size(oid) / 50 END::bigint AS size FROM pg_class WHERE oid = $1::regclass`;

const nodesUnder = (node: Node): Node[] => [node, ...(node.Plans ?? []).flatMap(nodesUnder)];
const conditionsOf = (node: Node) => [node['Index Cond'], node['Recheck Cond'], node.Filter].join(' ');

function isGrouping(node: Node): boolean {
  return (
    node['Group Key'] !== undefined ||
    node['Grouping Sets'] !== undefined ||
    ['WindowAgg', 'Unique', 'SetOp'].includes(node['Node Type'])
  );
}

/** A condition on a table from outside the grouping means that it runs for each row of that table. */
function isPerRow(inside: Node[], all: Node[]): boolean {
  const outside = all.filter((node) => node.Alias !== undefined && !inside.includes(node));
  const words = new Set(inside.flatMap((node) => conditionsOf(node).match(/\w+(?="?\.)/g) ?? []));
  const usesSubquery = inside.some((node) => /\$\d|InitPlan/.test(node['Index Cond'] ?? ''));
  return usesSubquery || outside.some((node) => words.has(node.Alias as string));
}

export const postgresPlans: PlanReader = {
  viewsQuery:
    "SELECT viewname AS name, definition FROM pg_views WHERE schemaname NOT IN ('pg_catalog', 'information_schema')",
  async read({ statement, ask, mentionsKey }) {
    const [row] = await ask(`EXPLAIN (FORMAT JSON, VERBOSE) ${statement.sql}`, statement.values);
    const [plan] = (row as { 'QUERY PLAN': [{ Plan: Node }] })['QUERY PLAN'];
    const all = nodesUnder(plan.Plan);
    const scans = new Map<Node, Scan>();
    for (const node of all) {
      const table = node['Relation Name'];
      if (table === undefined) continue;
      const isFull = node['Index Cond'] === undefined && node['Recheck Cond'] === undefined;
      const name = [node.Schema ?? 'public', table].map((part) => quoteName(part, 'postgres')).join('.');
      const rows = isFull ? Number((await ask(SIZE, [name]))[0]?.size) : node['Plan Rows'];
      const index = node['Index Name'] ?? node.Plans?.[0]?.['Index Name'];
      scans.set(node, { table, isFull, index, rows, hasKey: mentionsKey(conditionsOf(node)) });
    }
    const groupings = all.filter(isGrouping).map((node): Grouping => {
      const inside = nodesUnder(node);
      const own = inside.flatMap((each) => scans.get(each) ?? []);
      const isNarrowed = own.length === 0 || own.some((scan) => scan.hasKey) || isPerRow(inside, all);
      return { scans: own, isNarrowed, filtersAfter: mentionsKey(node.Filter) };
    });
    return { scans: [...scans.values()], groupings };
  },
};
