import { exactValue } from '../../core/decimal.ts';
import { type DecimalMark, figuresOf, isRoundedId, mayBeName, readNumber } from './amounts.ts';
import { meaningOf } from './column-name.ts';
import { type DateOrder, SERIAL_DATE, isIsoDate, readDate, readSerialDate } from './dates.ts';
import { type Cell, NO_VALUE } from './cell.ts';

export interface Example {
  column: string;
  cell: string;
  line: number;
}

/** For a choice between two readings: the first cell that only one of them fits, and the first on which they differ. */
export type Clues<Choice extends string> = Partial<Record<Choice | 'either', Example>>;

export type Serials = 'dates' | 'numbers' | undefined;

const INTEGER = /^(?:0|-?[1-9]\d*)$/;
const SIMPLE_DECIMAL = /^-?(?:0|[1-9]\d*)\.(?:[1-9]|\d\d)$/;
const SIMPLE_COMMA_DECIMAL = /^-?(?:0|[1-9]\d*),\d\d?$/;
/** As spreadsheets save them in English, Spanish, Portuguese, French, German and Italian. */
const TRUE = /^(?:true|verdadero|verdadeiro|vrai|wahr|vero)$/i;
const FALSE = /^(?:false|falso|faux|falsch)$/i;
/** What a spreadsheet shows for a formula that failed, or for a number that is too wide for its column. */
const ERROR = /^(?:#[¡¿]?(?:DIV\/0|[A-ZÀ-Ý]{3,14})[!?]|#N\/[AD]|#N\/?V|#{3,}|Err:5\d\d)$/;
/** A day, where a month or a time of day would not do. */
const DAY_LIKE = /^(?!\d{4}-W?\d\d$|[\d:]+$)(?:\D*\d+\D+\d+\D+\d|.*\d\D+\d{4})/;
/** Looking for an amount or a date in every name and address would double the time that a file takes. */
const WORDS_OF_PLAIN_TEXT = 100;
const LONGEST_VALUE = 80;

/** `1234.50` from `１２３４．５０`, as East Asian keyboards type it. */
const narrow = (cell: string): string => (/[０-９]/.test(cell) ? cell.normalize('NFKC') : cell);

/** What a column's cells have shown about its type. A column has one type, so that `007` keeps `12` as text too. */
export class Column {
  readonly name: string;
  readonly #keepsText: boolean;
  readonly #meaning: ReturnType<typeof meaningOf>;
  readonly marks: Clues<DecimalMark> = {};
  readonly orders: Clues<DateOrder> = {};
  /** The first cell of each kind. `figures` has digits, but is neither a number nor a date. */
  readonly first: Partial<Record<'roundedId' | 'error' | 'serial' | 'number' | 'date' | 'figures', Example>> = {};
  readonly #seen = { integers: 0, amounts: 0, namesOrAmounts: 0, dates: 0, booleans: 0, words: 0, serials: 0 };
  readonly #currencies = new Set<string>();
  #hasLeadingZero = false;

  constructor(name: string, keepsText: boolean) {
    this.name = name;
    this.#keepsText = keepsText;
    this.#meaning = meaningOf(name);
  }

  observe(cell: Cell, line: number): void {
    if (cell === '' || this.#keepsText) return;
    const seen = this.#seen;
    if (seen.serials === seen.integers + seen.amounts && SERIAL_DATE.test(String(cell))) {
      seen.serials++;
      this.first.serial ??= this.#example(cell, line);
    }
    if (typeof cell === 'boolean') seen.booleans++;
    else if (typeof cell !== 'string' || INTEGER.test(cell)) {
      seen[typeof cell === 'number' && !Number.isInteger(cell) ? 'amounts' : 'integers']++;
      this.first.number ??= this.#example(cell, line);
    }
    // Once the column has shown its spelling, one more cell like that tells nothing new.
    else if (this.marks.point && SIMPLE_DECIMAL.test(cell)) seen.amounts++;
    else if (this.marks.comma && SIMPLE_COMMA_DECIMAL.test(cell)) seen.amounts++;
    else if (seen.dates > 0 && this.#isLikeItsDates(cell)) seen.dates++;
    else if (this.#hasLeadingZero && /^\d+$/.test(cell)) seen.words++;
    else if (ERROR.test(cell)) this.first.error ??= this.#example(cell, line);
    else if (NO_VALUE.test(cell)) return;
    else if (this.#isPlainText && /^\p{L}|[a-z]{4}/u.test(cell)) seen.words++;
    else if (TRUE.test(cell) || FALSE.test(cell)) seen.booleans++;
    else if (!/\p{Nd}/u.test(cell)) seen.words++;
    else if (narrow(cell) !== cell) this.observe(narrow(cell), line);
    else this.#observeFigures(this.#example(cell, line));
  }

  /** Its first number, if its name or its other cells say that all its numbers may be dates that lost their format. */
  get serialDate(): Example | undefined {
    const { integers, amounts, dates, serials } = this.#seen;
    return serials === integers + amounts && (this.#meaning === 'date' || dates > 0) ? this.first.serial : undefined;
  }

  typeGiven(serials: Serials): 'number' | 'date' | 'boolean' | 'text' {
    if (serials === 'dates' && this.serialDate) return 'date';
    const { integers, namesOrAmounts, dates, booleans } = this.#seen;
    const isMoney = this.#seen.amounts > 0 || this.#meaning === 'amount';
    const amounts = this.#seen.amounts + (isMoney ? namesOrAmounts : 0);
    const words = this.#seen.words + (isMoney ? 0 : namesOrAmounts);
    const numbers = integers + amounts;
    if (dates > numbers + booleans + words) return 'date';
    if (booleans > 0 && numbers + dates + words === 0) return 'boolean';
    if (numbers === 0 || this.#hasLeadingZero || this.#currencies.size > 1) return 'text';
    if (this.#meaning === 'code' && amounts > 0) return 'text';
    // A remark among amounts leaves them amounts, but 12 and 12A are house numbers.
    return dates + booleans + words < (isMoney ? numbers : 1) ? 'number' : 'text';
  }

  /** A cell that stands for an amount or a date, and would go on unconverted. */
  misfitGiven(serials: Serials): { example: Example; wanted: 'number' | 'date' } | undefined {
    const type = this.typeGiven(serials);
    const { figures, date, number } = this.first;
    const as = (wanted: 'number' | 'date', example: Example | undefined) => example && { example, wanted };
    if (type === 'number') return as('number', figures ?? date);
    if (type === 'date') return as('date', figures ?? (serials && this.serialDate ? undefined : number));
    if (this.#meaning === 'amount' && figures && !/^\d+$/.test(figures.cell)) return as('number', figures);
    return this.#meaning === 'date' && figures && DAY_LIKE.test(figures.cell) ? as('date', figures) : undefined;
  }

  /** Turns a cell into a record's value. One that only the other mark or order fits is read so. A remark stays text. */
  converter(mark: DecimalMark, order: DateOrder, serials: Serials): (cell: Cell) => unknown {
    const asNumber = (cell: string) => {
      if (INTEGER.test(cell) || SIMPLE_DECIMAL.test(cell)) return exactValue(cell);
      const figures = figuresOf(narrow(cell), this.#meaning === 'amount');
      const decimal = readNumber(figures, mark) ?? readNumber(figures, mark === 'point' ? 'comma' : 'point');
      return decimal === undefined ? cell : exactValue(decimal);
    };
    const asDate = (cell: Cell) => {
      const text = narrow(String(cell));
      const date =
        this.#readDate(text, order) ?? this.#readDate(text, order === 'day-first' ? 'month-first' : 'day-first');
      return date ?? (serials === 'dates' ? readSerialDate(text) : undefined) ?? String(cell);
    };
    switch (this.typeGiven(serials)) {
      case 'number':
        return (cell) => (typeof cell === 'string' ? asNumber(cell) : cell);
      case 'date':
        return asDate;
      case 'boolean':
        return (cell) => TRUE.test(String(cell)) || (!FALSE.test(String(cell)) && cell);
      case 'text':
        return String;
    }
  }

  get #isPlainText(): boolean {
    const { words, integers, amounts, dates } = this.#seen;
    return (
      words > WORDS_OF_PLAIN_TEXT &&
      integers + amounts + dates === 0 &&
      this.#meaning !== 'amount' &&
      this.#meaning !== 'date'
    );
  }

  #example(cell: Cell, line: number): Example {
    return { column: this.name, cell: String(cell), line };
  }

  #readDate(cell: string, order: DateOrder): string | undefined {
    return readDate(cell, order, this.#meaning === 'date');
  }

  #isLikeItsDates(cell: string): boolean {
    const { either, 'day-first': dayFirst, 'month-first': monthFirst } = this.orders;
    if (!either || !(dayFirst ?? monthFirst)) return isIsoDate(cell);
    return this.#readDate(cell, dayFirst ? 'day-first' : 'month-first') !== undefined;
  }

  #observeFigures(example: Example): void {
    const { cell } = example;
    if (isRoundedId(cell)) this.first.roundedId ??= example;
    if (cell.length <= LONGEST_VALUE && (this.#observeNumber(example) || this.#observeDate(example))) return;
    this.first.figures ??= example;
    this.#hasLeadingZero ||= /^0\d/.test(cell);
    this.#seen.words++;
  }

  #observeNumber(example: Example): boolean {
    const figures = figuresOf(example.cell, this.#meaning === 'amount');
    if (!note(this.marks, example, ['point', readNumber(figures, 'point')], ['comma', readNumber(figures, 'comma')]))
      return false;
    if (figures.currency) this.#currencies.add(figures.currency);
    this.first.number ??= example;
    if (mayBeName(figures)) this.#seen.namesOrAmounts++;
    // Some exporters write every whole number of a column that has gaps as 501.0.
    else this.#seen[/^\d+\.0$/.test(example.cell) ? 'integers' : 'amounts']++;
    return true;
  }

  #observeDate(example: Example): boolean {
    const inOrder = (order: DateOrder): Reading<DateOrder> => [order, this.#readDate(example.cell, order)];
    if (!note(this.orders, example, inOrder('day-first'), inOrder('month-first'))) return false;
    this.first.date ??= example;
    this.#seen.dates++;
    return true;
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
