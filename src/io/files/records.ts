import { clip } from '../../core/key.ts';
import { suggest } from '../../core/suggest.ts';
import { type Clues, Column, type Example } from './column.ts';
import { type FilePage, type ReadPages, type Source, setting } from './source.ts';
import type { Table } from './table.ts';

interface Question<Choice extends string> {
  option: 'decimal' | 'dates';
  choices: [Choice, Choice];
  doubt: string;
}

const DECIMAL: Question<'point' | 'comma'> = {
  option: 'decimal',
  choices: ['point', 'comma'],
  doubt: 'could have decimals or thousands',
};
const DATES: Question<'day-first' | 'month-first'> = {
  option: 'dates',
  choices: ['day-first', 'month-first'],
  doubt: 'could have the day or the month first',
};

const quote = ({ cell, column }: Example) => `"${clip(cell, 60)}" in column "${clip(column, 60)}"`;

/** A file spells all its numbers one way, and all its dates, so a telling cell anywhere settles the rest. */
function settle<Choice extends string>(
  source: Source,
  { option, choices, doubt }: Question<Choice>,
  clues: Clues<Choice>[],
): Choice {
  const first = (name: Choice | 'either') => clues.map((each) => each[name]).find(Boolean);
  const [a, b] = choices;
  const onlyA = first(a);
  const onlyB = first(b);
  const either = first('either');
  const hint = `Set ${setting(option, a)} or ${setting(option, b)}, or list the column under "text" (--text) to keep it as it is.`;
  if (onlyA && onlyB) {
    throw source.ambiguous(
      onlyB.line,
      `${quote(onlyB)} is not written like ${quote(onlyA)} (${source.unit} ${onlyA.line}).`,
      hint,
    );
  }
  if (either && !onlyA && !onlyB) throw source.ambiguous(either.line, `${quote(either)} ${doubt}.`, hint);
  return onlyB ? b : a;
}

async function studyColumns(source: Source, { heading, rows }: Table, signal?: AbortSignal): Promise<Column[]> {
  const kept = source.options.text ?? [];
  const unknown = kept.find((name) => name !== '*' && !heading.names.includes(name));
  if (unknown !== undefined) {
    throw source.unreadable(heading.line, `there is no column "${unknown}".`, suggest(unknown, heading.names));
  }
  const columns = heading.names.map((name) => new Column(name, kept.includes(name) || kept.includes('*')));
  for await (const page of rows(signal)) {
    page.rows.forEach((row, index) => {
      const line = page.lines[index] as number;
      for (let at = 0; at < columns.length; at++) columns[at]?.observe(row[at] ?? '', line);
    });
  }
  const rounded = columns.map((column) => column.roundedId).find(Boolean);
  if (!rounded) return columns;
  const hint =
    'Format the column as text in the spreadsheet, fill it in again from the original, and save the file again.';
  throw source.ambiguous(rounded.line, `${quote(rounded)} is a long number whose last digits were lost.`, hint);
}

/** Reads a table once to learn how its columns are spelled, and gives its rows as records from then on. */
export async function openRecords(source: Source, table: Table, signal?: AbortSignal): Promise<ReadPages> {
  const columns = await studyColumns(source, table, signal);
  const { serials } = source.options;
  const serial = columns.map((column) => column.serialDate).find(Boolean);
  if (serial && !serials) {
    const hint = `Set ${setting('serials', 'dates')} or ${setting('serials', 'numbers')}.`;
    throw source.ambiguous(serial.line, `${quote(serial)} could be a date that a spreadsheet saved as a number.`, hint);
  }
  const ofType = (type: Column['type']) =>
    columns.filter((column) => (serials === 'dates' && column.serialDate ? 'date' : column.type) === type);
  const mark =
    source.options.decimal ??
    settle(
      source,
      DECIMAL,
      ofType('number').map(({ marks }) => marks),
    );
  const order =
    source.options.dates ??
    settle(
      source,
      DATES,
      ofType('date').map(({ orders }) => orders),
    );
  const fields = columns
    .map((column, at) => ({ at, name: column.name, convert: column.converter(mark, order, serials) }))
    .filter(({ name }) => name !== '');
  // Copying this gives every record one shape, and makes a column named __proto__ an ordinary field.
  const blank = Object.fromEntries(fields.map(({ name }): [string, unknown] => [name, null]));

  return async function* (signal): AsyncGenerator<FilePage> {
    for await (const { rows, lines, progress } of table.rows(signal)) {
      const records = rows.map((row) => {
        const record = { ...blank };
        for (const { at, name, convert } of fields) if (row[at] !== '') record[name] = convert(row[at] ?? '');
        return record;
      });
      yield { records, lines, progress };
    }
  };
}
