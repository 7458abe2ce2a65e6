import { z } from 'zod';
import { count, oneOrMany, readText } from '../../core/schema.ts';

function oneCharacter(text: string): string | undefined {
  const delimiter = text === 'tab' || text === '\\t' ? '\t' : text;
  return /^[^"\r\n]$/.test(delimiter) ? delimiter : undefined;
}

/** Each settles something that is otherwise told from the file itself. */
export const fileOptions = z.strictObject({
  format: z.enum(['json', 'jsonl', 'csv', 'xlsx']).optional(),
  encoding: z.string().optional(),
  delimiter: readText(oneCharacter, 'Write one character, or "tab".').optional(),
  decimal: z.enum(['point', 'comma']).optional(),
  dates: z.enum(['day-first', 'month-first']).optional(),
  serials: z.enum(['dates', 'numbers']).optional(),
  sheet: z.union([z.string(), z.number()]).transform(String).optional(),
  header: count(1, 1_000_000).optional(),
  footer: count(0, 1000).optional(),
  skip: count(0, 1000).optional(),
  groupBy: z.string().min(1).optional(),
  items: z.string().min(1).optional(),
  text: oneOrMany(z.string()).optional(),
});

export type FileOptions = z.output<typeof fileOptions>;

export interface ReadOptions extends FileOptions {
  /** The columns that make a record's key. Rows that repeat or lack it may be that record's line items. */
  keyFields?: readonly string[] | undefined;
}
