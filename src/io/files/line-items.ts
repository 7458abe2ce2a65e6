// Shops export an order as one row per line item, with the order's own fields on the first row only.
import { say } from '../../core/sentences/index.ts';
import { type Cell, isFilled } from './cell.ts';
import type { FilePage, Source } from './source.ts';
import type { Rows } from './table.ts';

/** Whether a row is a further line of the record that starts with `head`. */
export type Continues = (row: Cell[], head: Cell[]) => boolean;

export const LINES_FIELD = 'lines';
/** A record is held in memory whole. */
const MOST_LINES = 50_000;

const LINE_NAME = /line.?item|^(?:line|item|l[ií]nea|variant)[ _.:]/i;
const GOODS_NAME = /sku|product|item|art[ií]culo|quantity|qty|cantidad/i;
const TOTAL_NAME = /total|importe|amount|monto/i;

/** The row repeats these columns of the head, or leaves them empty. */
export function sharing(columns: number[]): Continues {
  return (row, head) => columns.every((at) => !isFilled(row[at]) || row[at] === head[at]);
}

/** Finds out whether the rows that repeat or lack a key are line items, and not duplicates or records without one. */
export class LineItemStudy {
  readonly #names: string[];
  readonly #sharesKey: Continues;
  /** By column. */
  readonly #isInEveryHead: boolean[];
  readonly #emptyInFollowers: number[];
  #head: Cell[] | undefined;
  #followers = 0;

  constructor(names: string[], keyColumns: number[]) {
    this.#names = names;
    // The first column names the order, also where its key is an id further on.
    const isOrders = !LINE_NAME.test(names[0] ?? '') && !GOODS_NAME.test(names[0] ?? '');
    this.#sharesKey = sharing(isOrders ? [0, ...keyColumns] : keyColumns);
    this.#isInEveryHead = names.map(() => true);
    this.#emptyInFollowers = names.map(() => 0);
  }

  observe(row: Cell[]): void {
    const follows = this.#head !== undefined && this.#sharesKey(row, this.#head);
    if (follows) this.#followers++;
    else this.#head = row;
    for (let at = 0; at < this.#names.length; at++) {
      if (isFilled(row[at])) continue;
      if (follows) (this.#emptyInFollowers[at] as number)++;
      else this.#isInEveryHead[at] = false;
    }
  }

  /** Undefined where each row is a record. A row that has the order's own fields always starts one. */
  get continues(): Continues | undefined {
    const columns = this.#names.map((name, at) => ({ name, at, empty: this.#emptyInFollowers[at] as number }));
    const inHeads = columns.filter(({ at }) => this.#isInEveryHead[at]);
    const most = Math.max(...inHeads.map(({ empty }) => empty));
    if (most < 1) return undefined;
    const ofOrder = inHeads.filter(({ empty }) => empty === most);
    const ofLine = columns.filter(({ empty }) => empty < this.#followers);
    const names = (pattern: RegExp, among: typeof columns) => among.some(({ name }) => pattern.test(name));
    const hasTotal = names(TOTAL_NAME, ofOrder);
    const isSo = names(LINE_NAME, ofLine) ? hasTotal || ofOrder.length > 1 : hasTotal && names(GOODS_NAME, ofLine);
    if (!isSo) return undefined;
    return (row, head) => this.#sharesKey(row, head) && ofOrder.every(({ at }) => !isFilled(row[at]));
  }
}

type RowRecord = Record<string, unknown>;

const withoutEmpty = (record: RowRecord) =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null));

/** One record for each order: its first row, with all its rows under `lines`. */
export async function* groupedPages(
  source: Source,
  pages: AsyncIterable<Rows>,
  continues: Continues,
  recordOf: (row: Cell[]) => RowRecord,
): AsyncGenerator<FilePage> {
  let open: { head: Cell[]; line: number; record: RowRecord; items: RowRecord[] } | undefined;
  for await (const { rows, lines, progress } of pages) {
    const page: FilePage = { records: [], lines: [], progress };
    const close = () => {
      if (!open) return;
      page.records.push({ ...open.record, [LINES_FIELD]: open.items });
      page.lines.push(open.line);
      open = undefined;
    };
    for (const [at, row] of rows.entries()) {
      const record = recordOf(row);
      if (open && !continues(row, open.head)) close();
      open ??= { head: row, line: lines[at] as number, record, items: [] };
      if (open.items.push(withoutEmpty(record)) > MOST_LINES) {
        throw source.unreadable(
          open.line,
          say('file.tooManyLines', { most: MOST_LINES }),
          say('file.tooManyLinesHint'),
        );
      }
    }
    if (progress >= 1) close();
    yield page;
  }
}
