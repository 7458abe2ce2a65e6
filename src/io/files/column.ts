import { exactValue } from '../../core/decimal.ts';
import { readStamp } from '../../core/time.ts';
import {
  type DateOrder,
  type DecimalMark,
  SERIAL_DATE,
  currencyOf,
  isRoundedId,
  narrow,
  readDate,
  readNumber,
  readSerialDate,
} from './spelling.ts';
import type { Cell } from './table.ts';

export interface Example {
  column: string;
  cell: string;
  line: number;
}

/** For a choice between two readings: the first cell that only one of them fits, and the first on which they differ. */
export type Clues<Choice extends string> = Partial<Record<Choice | 'either', Example>>;

const INTEGER = /^(?:0|-?[1-9]\d*)$/;
const SIMPLE_DECIMAL = /^-?(?:0|[1-9]\d*)\.(?:[1-9]|\d\d)$/;
const SIMPLE_COMMA_DECIMAL = /^-?(?:0|[1-9]\d*),\d\d?$/;
const BOOLEAN = /^(?:true|false)$/i;
const NO_VALUE = /^(?:-+|n\/?a|nan|null|#[A-Z/0]+[!?]?)$/i;
/** In such a column 1.10 and 1.1 are two things. */
const CODE_NAME =
  /(?:^|[^a-z])(?:id|sku|key|code|c[oó]digo|ref|reference|version|ip|zip|phone|ean|barcode|model|number|no\.?)$/;
const DATE_NAME = /^(?:date|fecha)(?![a-z])|(?:^|[^a-z])(?:date|datum|fecha|timestamp|created|updated|modified|at)$/;

/** What a column's cells have shown about its type. A column has one type, so that `007` keeps `12` as text too. */
export class Column {
  readonly name: string;
  readonly #keepsText: boolean;
  readonly marks: Clues<DecimalMark> = {};
  readonly orders: Clues<DateOrder> = {};
  roundedId: Example | undefined;
  readonly #isCode: boolean;
  readonly #hasDateName: boolean;
  readonly #seen = { integers: 0, amounts: 0, dates: 0, booleans: 0, words: 0, serials: 0 };
  #firstSerial: Example | undefined;
  readonly #currencies = new Set<string>();
  #hasLeadingZero = false;

  constructor(name: string, keepsText: boolean) {
    this.name = name;
    this.#keepsText = keepsText;
    const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
    this.#isCode = CODE_NAME.test(words);
    this.#hasDateName = !this.#isCode && DATE_NAME.test(words);
  }

  observe(cell: Cell, line: number): void {
    if (cell === '' || this.#keepsText) return;
    const seen = this.#seen;
    if (seen.serials === seen.integers + seen.amounts && SERIAL_DATE.test(String(cell))) {
      seen.serials++;
      this.#firstSerial ??= { column: this.name, cell: String(cell), line };
    }
    if (typeof cell === 'boolean') seen.booleans++;
    else if (typeof cell !== 'string')
      seen[typeof cell === 'bigint' || Number.isInteger(cell) ? 'integers' : 'amounts']++;
    else if (INTEGER.test(cell)) seen.integers++;
    // Once the column has shown its spelling, one more cell like that tells nothing new.
    else if (this.marks.point && SIMPLE_DECIMAL.test(cell)) seen.amounts++;
    else if (this.marks.comma && SIMPLE_COMMA_DECIMAL.test(cell)) seen.amounts++;
    else if (seen.dates > 0 && this.#isLikeItsDates(cell)) seen.dates++;
    else if (this.#hasLeadingZero && /^\d+$/.test(cell)) seen.words++;
    else if (BOOLEAN.test(cell)) seen.booleans++;
    else if (NO_VALUE.test(cell)) return;
    else if (/^\p{L}/u.test(cell)) seen.words++;
    else if (narrow(cell) !== cell) this.observe(narrow(cell), line);
    else this.#observeFigures({ column: this.name, cell, line });
  }

  /** Its first number, if its name or its other cells say that all its numbers may be dates that lost their format. */
  get serialDate(): Example | undefined {
    const { integers, amounts, dates, serials } = this.#seen;
    return serials === integers + amounts && (this.#hasDateName || dates > 0) ? this.#firstSerial : undefined;
  }

  get type(): 'number' | 'date' | 'boolean' | 'text' {
    const { integers, amounts, dates, booleans, words } = this.#seen;
    const numbers = integers + amounts;
    if (dates > numbers + booleans + words) return 'date';
    if (booleans > 0 && numbers + dates + words === 0) return 'boolean';
    if (numbers === 0 || this.#hasLeadingZero || this.#currencies.size > 1 || (this.#isCode && amounts > 0))
      return 'text';
    // A remark among amounts leaves them amounts, but 12 and 12A are house numbers.
    return dates + booleans + words < (amounts > 0 ? numbers : 1) ? 'number' : 'text';
  }

  /** Turns a cell into a record's value. A cell that is not of the column's type stays text. */
  converter(mark: DecimalMark, order: DateOrder, serials: 'dates' | 'numbers' | undefined): (cell: Cell) => unknown {
    const asNumber = (cell: string) => {
      const isPlain = INTEGER.test(cell) || (mark === 'point' && SIMPLE_DECIMAL.test(cell));
      const decimal = isPlain ? cell : readNumber(narrow(cell), mark);
      return decimal === undefined ? cell : exactValue(decimal);
    };
    const asDate = (cell: Cell) => readDate(narrow(String(cell)), order) ?? String(cell);
    if (serials === 'dates' && this.serialDate) return (cell) => readSerialDate(narrow(String(cell))) ?? asDate(cell);
    switch (this.type) {
      case 'number':
        return (cell) => (typeof cell === 'string' ? asNumber(cell) : cell);
      case 'date':
        return asDate;
      case 'boolean':
        return (cell) => (BOOLEAN.test(String(cell)) ? String(cell).toLowerCase() === 'true' : cell);
      case 'text':
        return String;
    }
  }

  #isLikeItsDates(cell: string): boolean {
    const order = this.orders['day-first'] ? 'day-first' : this.orders['month-first'] && 'month-first';
    return (order ? readDate(cell, order) : readStamp(cell)) !== undefined;
  }

  #observeFigures(example: Example): void {
    const { cell } = example;
    if (isRoundedId(cell)) this.roundedId ??= example;
    const point = readNumber(cell, 'point');
    if (note(this.marks, example, ['point', point], ['comma', readNumber(cell, 'comma')])) {
      const currency = currencyOf(cell);
      if (currency) this.#currencies.add(currency);
      // Some exporters write every whole number of a column that has gaps as 501.0.
      this.#seen[/^\d+\.0$/.test(cell) ? 'integers' : 'amounts']++;
    } else if (
      note(
        this.orders,
        example,
        ['day-first', readDate(cell, 'day-first')],
        ['month-first', readDate(cell, 'month-first')],
      )
    ) {
      this.#seen.dates++;
    } else {
      this.#hasLeadingZero ||= /^0\d/.test(cell);
      this.#seen.words++;
    }
  }
}

type Reading<Choice> = [choice: Choice, value: string | undefined];

/** Keeps what a cell tells about the choice. False if neither reading fits it. */
function note<Choice extends string>(
  clues: Clues<Choice>,
  example: Example,
  [a, asA]: Reading<Choice>,
  [b, asB]: Reading<Choice>,
): boolean {
  if (asA !== asB) clues[asA === undefined ? b : asB === undefined ? a : 'either'] ??= example;
  return asA !== undefined || asB !== undefined;
}
