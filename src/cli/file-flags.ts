import type { Command } from 'commander';
import type { FileOptions } from '../io/files/options.ts';

const FLAGS = {
  '--file-format <format>': 'json, jsonl, csv or xlsx',
  '--encoding <name>': 'such as utf-8 or windows-1251',
  '--delimiter <character>': 'what separates the cells, or "tab"',
  '--decimal <mark>': 'point or comma',
  '--dates <order>': 'day-first or month-first',
  '--serials <meaning>': 'dates or numbers, for 46402 where a date belongs',
  '--sheet <name>': 'the sheet of a workbook, by name or number',
  '--header <line>': 'the line that has the column names',
  '--footer <rows>': 'how many closing rows to leave out',
  '--skip <rows>': 'how many rows under the names to leave out',
  '--group-by <column>': 'rows that repeat or lack it are lines of the record above',
  '--items <path>': 'where the list is in a JSON document',
  '--text <columns>': 'columns to keep as they are written, separated by commas',
};

export type FileFlags = Partial<Record<Exclude<keyof FileOptions, 'format'> | 'fileFormat', string>>;

/** The flags of a command that reads a file of records. */
export function addFileFlags(command: Command): Command {
  command.optionsGroup('If the file does not make it clear:');
  for (const [flag, description] of Object.entries(FLAGS)) command.option(flag, description);
  return command.optionsGroup('Options:');
}

export async function fileOptionsOf(flags: FileFlags): Promise<FileOptions> {
  const { encoding, delimiter, decimal, dates, serials, sheet, header, footer, skip, groupBy, items } = flags;
  const given = {
    format: flags.fileFormat,
    encoding,
    delimiter,
    decimal,
    dates,
    serials,
    sheet,
    header,
    footer,
    skip,
    groupBy,
    items,
  };
  if (flags.text === undefined && Object.values(given).every((value) => value === undefined)) return {};
  const [{ parseOptions }, { fileOptions }] = await Promise.all([
    import('../core/schema.ts'),
    import('../io/files/options.ts'),
  ]);
  return parseOptions(fileOptions, { ...given, text: flags.text?.split(',').map((name) => name.trim()) });
}
