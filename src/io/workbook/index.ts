import { posix } from 'node:path';
import { readFormats } from './formats.ts';
import { type Attributes, readPart } from './part.ts';
import { type SheetPage, sheetPages } from './sheet.ts';
import { TextRuns } from './text.ts';

export { type SheetCell, UNCALCULATED, padded } from './sheet.ts';

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** From the start, as often as needed. */
  pages(): AsyncGenerator<SheetPage>;
}

const isSet = (flag: string | undefined) => flag === '1' || flag === 'true';

async function tagsOf(path: string, part: string): Promise<(name: string) => Attributes[]> {
  const tags: [string, Attributes][] = [];
  await readPart(path, part, { open: (name, attributes) => tags.push([name, attributes]) });
  return (wanted) => tags.filter(([name]) => name === wanted).map(([, attributes]) => attributes);
}

async function readTexts(path: string, part: string): Promise<string[]> {
  const texts: string[] = [];
  const runs = new TextRuns();
  await readPart(path, part, {
    open: (name) => runs.open(name),
    close: (name, text) => (name === 'si' ? texts.push(runs.take()) : runs.close(name, text)),
  });
  return texts;
}

/**
 * The sheets of an xlsx file. The workbook libraries load a sheet whole, as a grid that reaches its furthest cell, so
 * one stray cell in a tiny file is enough to use up the memory.
 */
export async function openWorkbook(path: string): Promise<Sheet[]> {
  const book = await tagsOf(path, 'xl/workbook.xml');
  const links = (await tagsOf(path, 'xl/_rels/workbook.xml.rels'))('Relationship');
  const partsOf = (type: string) =>
    links
      .filter(({ Type }) => Type?.endsWith(`/${type}`))
      .map(({ Id, Target = '' }) => ({ id: Id, part: posix.resolve('/xl', Target).slice(1) }));
  const [texts] = partsOf('sharedStrings');
  const [styles] = partsOf('styles');
  const countsFrom1904 = isSet(book('workbookPr')[0]?.date1904);
  const shared = {
    texts: texts ? await readTexts(path, texts.part) : [],
    formats: styles ? await readFormats(path, styles.part) : [],
    epoch: countsFrom1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30),
    awaitsCalculation: isSet(book('calcPr')[0]?.fullCalcOnLoad),
  };
  return book('sheet').flatMap((sheet) => {
    const wanted = Object.entries(sheet).find(([name]) => name.endsWith(':id'))?.[1];
    const found = partsOf('worksheet').find(({ id }) => id === wanted);
    const isHidden = (sheet.state ?? 'visible') !== 'visible';
    return found ? { name: sheet.name ?? '', isHidden, pages: () => sheetPages(path, found.part, shared) } : [];
  });
}
