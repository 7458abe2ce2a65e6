import type { Bound } from '../../../io/sql/connection.ts';
import type { Row } from '../../../io/sql/database.ts';

/** How one table is read. */
export interface Scan {
  table: string;
  /** From end to end, even if in the order of an index. */
  isFull: boolean;
  index: string | undefined;
  /** An estimate of the rows read, where there is one. */
  rows: number | undefined;
  /** The key is in this scan's conditions. Undefined where the plan does not show them. */
  hasKey: boolean | undefined;
}

/** A grouped view or subquery, which is computed before the query around it can use it. */
export interface Grouping {
  scans: Scan[];
  /** Computed for the key alone. */
  isNarrowed: boolean;
  /** The key is tested on the finished groups. */
  filtersAfter: boolean;
}

/** What the three databases' plans have in common. */
export interface PlanFacts {
  scans: Scan[];
  /** Outermost first. Their scans are among `scans`. */
  groupings: Grouping[];
}

export interface PlanRequest {
  statement: Bound;
  /** The query, and the definitions of the views that it reads. */
  sources: string;
  mentionsKey: (condition: unknown) => boolean;
  ask: (sql: string, values?: unknown[]) => Promise<Row[]>;
}

export interface PlanReader {
  /** Gives the `name` and `definition` of every view. */
  viewsQuery: string;
  read(request: PlanRequest): Promise<PlanFacts>;
}

/** Reading fewer rows than this costs less than a round trip, and planners rightly ignore indexes for them. */
export const MANY_ROWS = 1000;

/** A plan may name a table by its alias. */
export function tableCalled(alias: string, tables: string[], sources: string): string | undefined {
  const words =
    sources
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu)
      ?.filter((word) => word !== 'as') ?? [];
  const names = [alias.toLowerCase(), ...words.filter((_, at) => words[at + 1] === alias.toLowerCase())];
  return names.map((name) => tables.find((table) => table.toLowerCase() === name)).find(Boolean);
}
