import { readPart } from './part.ts';

/** What a cell's format says about its number. */
export interface NumberFormat {
  shows: 'number' | 'date' | 'time' | 'duration';
  /** A format of zeros is how a spreadsheet shows the number 7 as the SKU 00007. */
  padsTo: number;
}

export const PLAIN: NumberFormat = { shows: 'number', padsTo: 0 };

// The formats that a workbook names by number alone, East Asian and Thai ones included.
const BUILT_IN_DATE = /^(?:1[4-7]|2[7-9]|3[016]|5[0-8]|7[1-4]|81)$/;
const BUILT_IN_TIME = /^(?:1[89]|2[0-2]|3[2-5]|4[57]|7[5-8]|80)$/;
const BUILT_IN_DURATION = /^(?:46|79)$/;
/** `[h]:mm` counts on past 24 hours. */
const ELAPSED = /\[(?:h+|m+|s+)\]/i;
const LITERALS = /"[^"]*"|\[[^\]]*\]|[\\_*]./g;

function formatOf(id: string, code: string | undefined): NumberFormat {
  if (code === undefined ? BUILT_IN_DURATION.test(id) : ELAPSED.test(code)) return { shows: 'duration', padsTo: 0 };
  if (code === undefined) {
    return { shows: BUILT_IN_DATE.test(id) ? 'date' : BUILT_IN_TIME.test(id) ? 'time' : 'number', padsTo: 0 };
  }
  const symbols = code.replace(LITERALS, '');
  if (/^\W*0|[#?]/.test(symbols)) return { shows: 'number', padsTo: /^00+$/.test(code) ? code.length : 0 };
  return { shows: /[hs]/i.test(symbols) ? 'time' : /[dmy]/i.test(symbols) ? 'date' : 'number', padsTo: 0 };
}

/** By the number of a cell's style. */
export async function readFormats(path: string, part: string): Promise<NumberFormat[]> {
  const codes = new Map<string, string | undefined>();
  const formats: NumberFormat[] = [];
  let list = '';
  await readPart(path, part, {
    open(name, { numFmtId = '0', formatCode }) {
      if (name === 'numFmts' || name === 'cellXfs') list = name;
      else if (list === 'numFmts' && name === 'numFmt') codes.set(numFmtId, formatCode);
      else if (list === 'cellXfs' && name === 'xf') formats.push(formatOf(numFmtId, codes.get(numFmtId)));
    },
    close(name) {
      if (name === list) list = '';
    },
  });
  return formats;
}
