import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import writeXlsxFile from 'write-excel-file/node';
import { messageOf } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import { wrongSetUp } from '../../io/service-api.ts';
import { type SheetCell, UNCALCULATED, openWorkbook, padded } from '../../io/workbook/index.ts';

export type Cell = string | number | boolean | Date | null;
/** Cells by heading. */
export type Row = ReadonlyMap<string, Cell>;

export interface Sheet {
  file: string;
  headings: readonly string[];
  /** By SKU. */
  rows: ReadonlyMap<string, Row>;
}

/** Not a half-written file, nor the lock file of an open workbook. */
const WORKBOOK = /^(?!\.|~\$).+\.xlsx$/;

/** Every character that a file system could refuse or follow is spelled out, so no two categories share a name. */
export function fileOf(category: string): string {
  const spell = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return `${category.normalize().replace(/^[.~]|[\p{Cc}%/\\:*?"<>|]/gu, spell)}.xlsx`;
}

/** The workbooks in one folder. They are the only state, so what a person changes in them is kept. */
export class Folder {
  readonly dir: string;
  readonly #skuHeading: string;
  readonly #known = new Map<string, { stamp: string; sheet: Sheet | undefined }>();

  constructor(dir: string, skuHeading: string) {
    this.dir = dir;
    this.#skuHeading = skuHeading;
  }

  /** By file name. A workbook without the SKU's column is somebody else's, and gives undefined. */
  async read(): Promise<Map<string, Sheet | undefined>> {
    await mkdir(this.dir, { recursive: true });
    const sheets = new Map<string, Sheet | undefined>();
    for (const file of (await readdir(this.dir)).filter((name) => WORKBOOK.test(name)).sort()) {
      const stamp = await this.#stampOf(file);
      const known = this.#known.get(file);
      const sheet = known?.stamp === stamp ? known.sheet : await this.#parse(file);
      this.#known.set(file, { stamp, sheet });
      sheets.set(file, sheet);
    }
    return sheets;
  }

  /** A reader sees the old file or the new one, also after a power cut. */
  async write(sheet: Sheet): Promise<void> {
    const { file, headings, rows } = sheet;
    const cells = [...rows.values()].map((row) => headings.map((heading) => row.get(heading) ?? null));
    const bytes = await writeXlsxFile([[...headings], ...cells], { dateFormat: 'yyyy-mm-dd' }).toBuffer();
    const draft = join(this.dir, `.refloat-${process.pid}.tmp`);
    try {
      await flushed(draft, bytes);
      await rename(draft, join(this.dir, file));
    } finally {
      await rm(draft, { force: true });
    }
    if (process.platform !== 'win32') await flushed(this.dir);
    this.#known.set(file, { stamp: await this.#stampOf(file), sheet });
  }

  async #stampOf(file: string): Promise<string> {
    const { ino, size, mtimeMs } = await stat(join(this.dir, file));
    return `${ino} ${size} ${mtimeMs}`;
  }

  async #parse(file: string): Promise<Sheet | undefined> {
    const path = join(this.dir, file);
    const [[, top = []] = [], ...lines] = await firstSheet(path).catch((error: unknown) => {
      throw wrongSetUp(`${path} cannot be read as a workbook: ${messageOf(error)}. Repair it or move it away.`);
    });
    const headings = top.map((heading) => String(heading ?? '').trim());
    if (!headings.includes(this.#skuHeading)) return undefined;
    const rows = new Map<string, Row>();
    for (const [at, line] of lines) {
      const hidden = line.findIndex(
        (cell, column) => cell !== null && headings.lastIndexOf(headings[column] ?? '') !== column,
      );
      // Cells are kept by heading, so writing the file again would drop this one.
      if (hidden >= 0) throw wrongSetUp(`${path}, column ${hidden + 1}: give it a heading that no other column has.`);
      const row = new Map(headings.map((heading, column) => [heading, line[column] ?? null]));
      const sku = toKey(row.get(this.#skuHeading))?.trim();
      // Writing the file again would drop such a row.
      if (!sku || rows.has(sku)) throw wrongSetUp(`${path}, row ${at}: the SKU is ${sku ? 'repeated' : 'missing'}.`);
      rows.set(sku, row);
    }
    return { file, headings, rows };
  }
}

function valueOf(cell: SheetCell): Cell {
  if (cell === UNCALCULATED) throw new Error('a formula has not been calculated');
  if (cell === null || typeof cell !== 'object') return cell;
  if ('error' in cell) throw new Error(`a formula gives ${cell.error}`);
  if ('date' in cell) return cell.date;
  return padded(cell) ?? Number(cell.digits);
}

/** The rows that hold something, with their numbers. */
async function firstSheet(path: string): Promise<[line: number, cells: Cell[]][]> {
  const [sheet] = await openWorkbook(path);
  const all: [number, Cell[]][] = [];
  for await (const { rows, lines } of sheet?.pages() ?? [])
    rows.forEach((row, at) => all.push([lines[at] as number, row.map(valueOf)]));
  return all;
}

/** Writes a file through to the disk, or without `bytes` a folder's list of names. */
async function flushed(path: string, bytes?: Buffer): Promise<void> {
  const handle = await open(path, bytes ? 'w' : 'r');
  try {
    if (bytes) await handle.writeFile(bytes);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
