import { clip } from '../../core/key.ts';
import { type Sentence, say } from '../../core/sentences/index.ts';
import { suggestion } from '../../core/suggest.ts';
import type { Cell } from './cell.ts';
import { type Clues, Column, type Example } from './column.ts';
import { type Continues, LINES_FIELD, LineItemStudy, groupedPages, sharing } from './line-items.ts';
import { type FilePage, type ReadPages, type Source, setting } from './source.ts';
import type { Table } from './table.ts';

interface Question<Choice extends string> {
  option: 'decimal' | 'dates';
  choices: [Choice, Choice];
  doubt: 'file.decimalsOrThousands' | 'file.dayOrMonth';
}

const DECIMAL: Question<'point' | 'comma'> = {
  option: 'decimal',
  choices: ['point', 'comma'],
  doubt: 'file.decimalsOrThousands',
};
const DATES: Question<'day-first' | 'month-first'> = {
  option: 'dates',
  choices: ['day-first', 'month-first'],
  doubt: 'file.dayOrMonth',
};

const quote = ({ cell, column }: Example): Sentence =>
  say('file.cell', { cell: clip(cell, 60), column: clip(column, 60) });

/** A file spells all its numbers one way, and all its dates, so a telling cell anywhere settles the rest. */
function settle<Choice extends string>(
  source: Source,
  { option, choices, doubt }: Question<Choice>,
  clues: Clues<Choice>[],
): Choice {
  const [a, b] = choices;
  const chosen = source.options[option] as Choice | undefined;
  if (chosen) {
    // A column that is written the other way would have its unclear cells misread.
    const contrary = clues.find((each) => each.either && each[chosen === a ? b : a])?.[chosen === a ? b : a];
    if (!contrary) return chosen;
    const problem = say('file.againstSetting', { cell: quote(contrary), setting: setting(option, chosen) });
    throw source.ambiguous(contrary.line, problem, say('file.correctOrText'));
  }
  const first = (name: Choice | 'either') => clues.map((each) => each[name]).find(Boolean);
  const onlyA = first(a);
  const onlyB = first(b);
  const either = first('either');
  const hint = say('file.chooseOrText', { one: setting(option, a), other: setting(option, b) });
  if (onlyA && onlyB) {
    const problem = say('file.writtenOtherwise', {
      cell: quote(onlyB),
      other: quote(onlyA),
      position: source.position(onlyA.line),
    });
    throw source.ambiguous(onlyB.line, problem, hint);
  }
  if (either && !onlyA && !onlyB) throw source.ambiguous(either.line, say(doubt, { cell: quote(either) }), hint);
  return onlyB ? b : a;
}

function positionOf(source: Source, { heading }: Table, name: string): number {
  const at = heading.names.indexOf(name);
  if (at >= 0) return at;
  throw source.unreadable(heading.line, say('file.noColumn', { name }), suggestion(name, heading.names));
}

function refuseUnreadable(source: Source, column: Column): void {
  const { serials } = source.options;
  const { roundedId, error } = column.first;
  if (roundedId) {
    throw source.ambiguous(
      roundedId.line,
      say('file.roundedId', { cell: quote(roundedId) }),
      say('file.roundedIdHint'),
    );
  }
  if (error)
    throw source.unreadable(error.line, say('file.errorCell', { cell: quote(error) }), say('file.correctOrText'));
  const serial = column.serialDate;
  if (serial && !serials) {
    const hint = say('file.choose', { one: setting('serials', 'dates'), other: setting('serials', 'numbers') });
    throw source.ambiguous(serial.line, say('file.serialDate', { cell: quote(serial) }), hint);
  }
  const misfit = column.misfitGiven(serials);
  if (!misfit) return;
  const problem = say(misfit.wanted === 'date' ? 'file.notADate' : 'file.notAnAmount', { cell: quote(misfit.example) });
  throw source.unreadable(misfit.example.line, problem, say('file.correctOrText'));
}

/** Undefined unless the table has each of the key's fields. */
function studyOfLines({ options }: Source, names: string[]): LineItemStudy | undefined {
  if (options.groupBy !== undefined || names.includes(LINES_FIELD)) return undefined;
  const anyCase = names.map((name) => name.toLowerCase());
  const key = (options.keyFields ?? []).map((field) =>
    names.includes(field) ? names.indexOf(field) : anyCase.indexOf(field.toLowerCase()),
  );
  return key.length > 0 && !key.includes(-1) ? new LineItemStudy(names, key) : undefined;
}

function askedGrouping(source: Source, table: Table): Continues | undefined {
  const { groupBy } = source.options;
  if (groupBy === undefined) return undefined;
  if (!table.heading.names.includes(LINES_FIELD)) return sharing([positionOf(source, table, groupBy)]);
  throw source.ambiguous(table.heading.line, say('file.twoColumns', { name: LINES_FIELD }), say('file.renameOne'));
}

async function study(source: Source, table: Table, signal?: AbortSignal) {
  const { names } = table.heading;
  const kept = source.options.text ?? [];
  for (const name of kept) if (name !== '*') positionOf(source, table, name);
  const columns = names.map((name) => new Column(name, kept.includes(name) || kept.includes('*')));
  const grouping = askedGrouping(source, table);
  const lineItems = studyOfLines(source, names);
  for await (const page of table.rows(signal)) {
    page.rows.forEach((row, index) => {
      const line = page.lines[index] as number;
      for (let at = 0; at < columns.length; at++) columns[at]?.observe(row[at] ?? '', line);
      lineItems?.observe(row);
    });
  }
  for (const column of columns) refuseUnreadable(source, column);
  return { columns, continues: grouping ?? lineItems?.continues };
}

function recordMaker(source: Source, columns: Column[]): (row: Cell[]) => Record<string, unknown> {
  const { serials } = source.options;
  const ofType = (type: 'number' | 'date') => columns.filter((column) => column.typeGiven(serials) === type);
  const marks = ofType('number').map((column) => column.marks);
  const orders = ofType('date').map((column) => column.orders);
  const mark = settle(source, DECIMAL, marks);
  const order = settle(source, DATES, orders);
  const fields = columns
    .map((column, at) => ({ at, name: column.name, convert: column.converter(mark, order, serials) }))
    .filter(({ name }) => name !== '');
  // Copying this gives every record one shape, and makes a column named __proto__ an ordinary field.
  const blank = Object.fromEntries(fields.map(({ name }): [string, unknown] => [name, null]));
  return (row) => {
    const record = { ...blank };
    for (const { at, name, convert } of fields) if (row[at] !== '') record[name] = convert(row[at] ?? '');
    return record;
  };
}

/** Reads a table once to learn how its columns are spelled, and gives its rows as records from then on. */
export async function openRecords(source: Source, table: Table, signal?: AbortSignal): Promise<ReadPages> {
  const { columns, continues } = await study(source, table, signal);
  const recordOf = recordMaker(source, columns);
  if (continues) return (signal) => groupedPages(source, table.rows(signal), continues, recordOf);
  return async function* (signal): AsyncGenerator<FilePage> {
    for await (const { rows, lines, progress } of table.rows(signal))
      yield { records: rows.map(recordOf), lines, progress };
  };
}
