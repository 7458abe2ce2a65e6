import { withoutExponent } from '../../core/decimal.ts';

export type DecimalMark = 'point' | 'comma';

/** A cell without its currency. */
export interface Figures {
  text: string;
  /** In lower case, without a closing point. */
  currency: string | undefined;
}

const ABBREVIATIONS = String.raw`(?i:(?:gs|s/|bs|rs|rp|kr|fr|руб|лв)\.?|u\$s|usd|euros?|guaran[ií]es|pesos|d[oó]lares|dollars|zł|kč|грн)|G\.|Ft|RM|lei|円|元|원`;
const CODES = Intl.supportedValuesOf('currency').join('|');
const CURRENCY = String.raw`${ABBREVIATIONS}|[A-Z]{0,3}\p{Sc}|${CODES}`;
const CURRENCY_FIRST = new RegExp(
  String.raw`^([-−–+(]?)\s?(${CURRENCY})\s?(?=[-−–+(.,\d])(.+?)(?:\s(?:${CODES}))?$`,
  'u',
);
const CURRENCY_LAST = new RegExp(String.raw`^(.*[\d)–-])\s?(${CURRENCY})([-)]?)$`, 'u');
/** Nobody writes thousandths of these, so three digits after a mark are thousands. */
const HAS_NO_FRACTION = /^(?:gs?|₲|pyg|guaran[ií]es|¥|jpy|円|₩|krw|원|clp|cop|rp|idr|₫|vnd|ft|huf)$/;
const NEGATIVE = /^[-−–]\s?(.+)$|^\((.+)\)$|^(.+[.,]\d+)-$/;

function numberPattern(mark: string, group: string): RegExp {
  const inThrees = String.raw`[1-9]\d{0,2}(?:(?:[${group}\u00a0\u202f\u2009'’]\d{3})+|(?: \d{3})+(?=[${mark}]))`;
  const inLakhs = mark === '.' ? String.raw`|[1-9]\d?(?:,\d\d)+,\d{3}` : '';
  return new RegExp(
    String.raw`^(0|[1-9]\d*|${inThrees}${inLakhs}|(?=[${mark}]))(?:[${mark}](\d+))?([eE][+-]\d{1,3})?$`,
  );
}

const NUMBERS = { point: numberPattern('.', ','), comma: numberPattern(',', '.') };

/** `isAmount`: the column's name says so. Elsewhere `+34` and `600 123 456` are phone numbers. */
export function figuresOf(cell: string, isAmount: boolean): Figures {
  const parts = /[^-\d.,]/.test(cell) ? (CURRENCY_FIRST.exec(cell) ?? CURRENCY_LAST.exec(cell)) : null;
  const currency = parts?.[2]?.toLowerCase().replace(/\.$/, '');
  const text = parts ? `${parts[1]}${parts[3]}` : cell;
  if (!parts && !isAmount) return { text, currency };
  // `12,-` and `1.250.000.-` say that there are no cents.
  return { text: text.replace(/^\+|[.,][-–]{1,2}$/g, '').replace(/(?<=\d) (?=\d)/g, '\u00a0'), currency };
}

/** `-1234.5` from `-1.234,5`, or undefined if it is not a number when read with that mark. */
export function readNumber({ text, currency }: Figures, mark: DecimalMark): string | undefined {
  const negative = NEGATIVE.exec(text);
  const parts = NUMBERS[mark].exec(negative ? ((negative[1] ?? negative[2] ?? negative[3]) as string) : text);
  if (!parts) return undefined;
  const [, whole = '', fraction, exponent] = parts;
  if (fraction?.length === 3 && currency && HAS_NO_FRACTION.test(currency)) return undefined;
  const plain = `${negative ? '-' : ''}${whole.replace(/\D/g, '') || '0'}${fraction === undefined ? '' : `.${fraction}`}`;
  return exponent ? withoutExponent(plain + exponent) : plain;
}

/** `CUP 250` and `PEN12` can as well be a product as an amount. */
export function mayBeName({ text, currency }: Figures): boolean {
  return currency !== undefined && /^(?!gs$|usd$|eur$)\p{L}+$/u.test(currency) && /^-?\d+$/.test(text);
}

/** Whether this is how a spreadsheet shows a long id, such as `1.23457E+17`, with its last digits gone. */
export function isRoundedId(cell: string): boolean {
  const [, fraction = '', exponent] = /^\d(?:[.,](\d+))?e\+(0?\d\d)$/i.exec(cell) ?? [];
  return Number(exponent) >= 11 && fraction.length < Number(exponent);
}
