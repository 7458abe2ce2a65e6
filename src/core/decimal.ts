/** No leading zero, plus sign or exponent: such text is a code or a phone number. */
const PLAIN_DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const SCIENTIFIC = /^(-?)(\d+)(?:\.(\d+))?e([+-]?\d{1,3})$/i;

export function isAmountText(text: string): boolean {
  return PLAIN_DECIMAL.test(text);
}

export function withoutTrailingZeros(decimal: string): string {
  let end = decimal.length;
  if (decimal.endsWith('0') && decimal.includes('.')) {
    while (decimal[end - 1] === '0') end--;
    if (decimal[end - 1] === '.') end--;
  }
  const short = decimal.slice(0, end);
  return short === '-0' ? '0' : short;
}

/** `digits` with the point before the last `scale` of them. */
export function withPoint(sign: string, digits: string, scale: number): string {
  const padded = scale < 0 ? digits + '0'.repeat(-scale) : digits.padStart(scale + 1, '0');
  const whole = (scale > 0 ? padded.slice(0, -scale) : padded).replace(/^0+(?=\d)/, '');
  return scale > 0 ? `${sign}${whole}.${padded.slice(-scale)}` : `${sign}${whole}`;
}

/** `1.25e+3` as `1250`. Other text is left as it is. */
export function withoutExponent(text: string): string {
  const [, sign = '', whole, fraction = '', exponent] = SCIENTIFIC.exec(text) ?? [];
  return whole === undefined ? text : withPoint(sign, whole + fraction, fraction.length - Number(exponent));
}

/** The one spelling of an amount, or undefined for anything else: `10.5` for `"10.50"`, but nothing for `"007"`. */
export function decimalOf(value: unknown): string | undefined {
  if (typeof value === 'string') return PLAIN_DECIMAL.test(value) ? withoutTrailingZeros(value) : undefined;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'number' || !Number.isFinite(value)) return undefined;
  const text = String(value);
  return text.includes('e') ? withoutExponent(text) : text;
}

/** Whether the nearest double to a JSON number is written back as the same amount. */
export function fitsDouble(digits: string): boolean {
  if (digits.length <= 15 && !/e/i.test(digits)) return true;
  return decimalOf(Number(digits)) === withoutTrailingZeros(withoutExponent(digits));
}

/** A decimal as a JSON value that loses no digit: a number where one will do, else a bigint or the text itself. */
export function exactValue(decimal: string): number | bigint | string {
  const number = Number(decimal) || 0;
  if (decimal.length <= 15) return number;
  const short = withoutTrailingZeros(decimal);
  if (short.includes('.')) return decimalOf(number) === short ? number : short;
  return Number.isSafeInteger(number) ? number : BigInt(short);
}

/** Below this, an amount of two decimals is exactly a whole number of hundredths. */
const SMALL = 1e12;
const SHORT_DECIMAL = /^-?(?:0|[1-9]\d{0,11})(?:\.\d\d?)?$/;

/** An exact sum of amounts. */
export class Total {
  #units = 0n;
  #scale = 0;
  /** Ordinary amounts gather here first, since bigint arithmetic is slow. */
  #hundredths = 0;

  /** False, and nothing is added, if the value is not an amount. */
  add(value: unknown): boolean {
    const number = typeof value === 'string' && SHORT_DECIMAL.test(value) ? Number(value) : value;
    if (
      typeof number === 'number' &&
      Math.abs(number) < SMALL &&
      Math.round(number * 100) / 100 === number &&
      this.#scale >= 2
    ) {
      this.#hundredths += Math.round(number * 100);
      if (Math.abs(this.#hundredths) > 1000 * SMALL) this.#settle();
      return true;
    }
    const decimal = typeof value === 'string' && PLAIN_DECIMAL.test(value) ? value : decimalOf(value);
    if (decimal === undefined) return false;
    const point = decimal.indexOf('.');
    this.#addUnits(BigInt(decimal.replace('.', '')), point < 0 ? 0 : decimal.length - point - 1);
    return true;
  }

  minus(other: Total): Total {
    const difference = new Total();
    difference.#addUnits(this.#settle(), this.#scale);
    difference.#addUnits(-other.#settle(), other.#scale);
    return difference;
  }

  /** With as many decimals as the most precise amount had. */
  toString(): string {
    const units = this.#settle();
    return withPoint(units < 0n ? '-' : '', String(units < 0n ? -units : units), this.#scale);
  }

  #settle(): bigint {
    if (this.#hundredths !== 0) this.#addUnits(BigInt(this.#hundredths), 2);
    this.#hundredths = 0;
    return this.#units;
  }

  #addUnits(units: bigint, scale: number): void {
    if (scale > this.#scale) {
      this.#units = this.#units * 10n ** BigInt(scale - this.#scale);
      this.#scale = scale;
    }
    this.#units += scale === this.#scale ? units : units * 10n ** BigInt(this.#scale - scale);
  }
}
