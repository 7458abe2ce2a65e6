import { createRequire } from 'node:module';
import { styleText } from 'node:util';
import type Table from 'cli-table3';
import { type Text, inWords } from '../core/sentences/index.ts';

type Style = Parameters<typeof styleText>[0];

const hasColour = process.stdout.isTTY && process.stdout.hasColors();
const styled = (style: Style) => (text: string) => (hasColour ? styleText(style, text) : text);

export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const yellow = styled('yellow');
export const green = styled('green');

/** Outside text with its control characters made visible, so that it cannot drive the terminal. */
export function plain(text: Text): string {
  return inWords(text).replace(/[^\P{Cc}\n\t]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')}Z`;
}

const BORDERS = ['top', 'bottom', 'mid'].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const NO_BORDERS = Object.fromEntries([...BORDERS, 'left', 'right', 'left-mid', 'right-mid'].map((name) => [name, '']));

/** Columns without borders. Numbers go to the right. Pass outside text through `plain` first. */
export function table(head: string[], rows: (string | number)[][]): string {
  const CliTable = createRequire(import.meta.url)('cli-table3') as typeof Table;
  const columns = new CliTable({
    head: head.map(dim),
    colAligns: (rows[0] ?? []).map((_, at) => (rows.some((row) => typeof row[at] === 'number') ? 'right' : 'left')),
    chars: { ...NO_BORDERS, middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  columns.push(
    ...rows.map((row) =>
      row.map((cell) => String(cell).replace(/(?<=^\d+)(?=(\d{3})+$)/g, typeof cell === 'number' ? ',' : '')),
    ),
  );
  return columns.toString().replace(/ +$/gm, '');
}
