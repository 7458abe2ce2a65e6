import { isRecord } from '../../../core/json.ts';
import {
  type Grouping,
  MANY_ROWS,
  type PlanFacts,
  type PlanReader,
  type PlanRequest,
  type Scan,
  tableCalled,
} from './facts.ts';

type Node = Record<string, unknown>;

const TABLES =
  "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'";

/** Older servers repeat "table" within one object, and parsing would keep only the last. */
function parsePlan(text: string): unknown {
  let count = 0;
  return JSON.parse(text.replace(/(?<!\\)"(table|block-nl-join)":/g, (_, name: string) => `"${name}${count++}":`));
}

/** The layout differs between versions, so the walk looks for what a node holds, wherever it is. */
export function factsOfMysqlPlan(text: string, mentionsKey: PlanRequest['mentionsKey']): PlanFacts {
  const groupings: Grouping[] = [];

  function scanOf(node: Node): Scan {
    return {
      table: node.table_name as string,
      isFull: node.access_type === 'ALL' || node.access_type === 'index',
      index: node.key as string | undefined,
      rows: Number(node.rows ?? node.rows_examined_per_scan ?? 1),
      hasKey: mentionsKey(node.attached_condition) || mentionsKey(node.index_condition),
    };
  }

  function groupingOf(block: Node, isPerKey: boolean): Scan[] {
    const at = groupings.length;
    const scans = Object.values(block).flatMap(scansIn);
    const [first] = scans;
    // A look-up by constant does not show its value, so one that reads few rows counts as the key's.
    const isLookedUp = !first || (!first.isFull && (first.rows ?? 0) < MANY_ROWS);
    const isNarrowed = isPerKey || isLookedUp || scans.some((scan) => scan.hasKey);
    groupings.splice(at, 0, { scans, isNarrowed, filtersAfter: mentionsKey(block.having_condition) });
    return scans;
  }

  function scansIn(node: unknown): Scan[] {
    if (Array.isArray(node)) return node.flatMap(scansIn);
    if (!isRecord(node)) return [];
    const { materialized, materialized_from_subquery: derived = materialized, ...rest } = node;
    if (mentionsKey(node.having_condition)) return groupingOf(node, false);
    const isBase = typeof node.table_name === 'string' && !node.table_name.startsWith('<') && !derived;
    const inner =
      isRecord(derived) && isRecord(derived.query_block)
        ? groupingOf(derived.query_block, Boolean(derived.lateral ?? derived.dependent))
        : [];
    return [...(isBase ? [scanOf(node)] : []), ...inner, ...Object.values(rest).flatMap(scansIn)];
  }

  return { scans: scansIn(parsePlan(text)), groupings };
}

export const mysqlPlans: PlanReader = {
  viewsQuery:
    'SELECT table_name AS name, view_definition AS definition FROM information_schema.views WHERE table_schema = DATABASE()',
  async read({ statement, sources, ask, mentionsKey }) {
    const [row = {}] = await ask(`EXPLAIN FORMAT=JSON ${statement.sql}`, statement.values);
    const [plan] = Object.values(row);
    const facts = factsOfMysqlPlan(typeof plan === 'string' ? plan : JSON.stringify(plan), mentionsKey);
    const tables = (await ask(TABLES)).map(({ name }) => name as string);
    for (const scan of facts.scans) scan.table = tableCalled(scan.table, tables, sources) ?? scan.table;
    return facts;
  },
};
