import { fitsDouble, withPoint, withoutExponent, withoutTrailingZeros } from '../decimal.ts';
import { MOST_DIGITS } from '../json.ts';

export interface Fraction {
  top: bigint;
  /** Above zero. */
  bottom: bigint;
}

const PARTS = /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;
const TOO_LARGE = 10n ** BigInt(MOST_DIGITS);
/** A fraction that grows finer than this, as a sum of many quotients does, is rounded to it. */
const FINEST = 10n ** 400n;
/** Below this, the nearest double of an endless fraction has at least six right decimals. */
const SHORT_ENOUGH = 1e9;
const ENDLESS_DECIMALS = 10;

const abs = (integer: bigint) => (integer < 0n ? -integer : integer);
const outOfRange = () => new RangeError(`A number has more than ${MOST_DIGITS} digits`);

function commonDivisor(first: bigint, second: bigint): bigint {
  let divisor = abs(first);
  for (let rest = second; rest !== 0n;) {
    const next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  return divisor;
}

export function fractionOfDigits(digits: string): Fraction {
  const [, whole, decimals = '', exponent = '0'] = PARTS.exec(digits) ?? [];
  const shift = Number(exponent) - decimals.length;
  if (whole === undefined || Math.abs(shift) > MOST_DIGITS) throw outOfRange();
  const power = 10n ** BigInt(Math.abs(shift));
  const top = BigInt(whole + decimals);
  return shift < 0 ? { top, bottom: power } : { top: top * power, bottom: 1n };
}

export function floorOf({ top, bottom }: Fraction): bigint {
  return top / bottom - (top % bottom < 0n ? 1n : 0n);
}

/** Halves go to the even neighbour, as JSONata's `$round` has it. */
export function nearestOf(fraction: Fraction): bigint {
  const below = floorOf(fraction);
  const beyondHalf = 2n * (fraction.top - below * fraction.bottom) - fraction.bottom;
  return beyondHalf > 0n || (beyondHalf === 0n && below % 2n !== 0n) ? below + 1n : below;
}

function withDecimals({ top, bottom }: Fraction, decimals: number): string {
  const units = nearestOf({ top: top * 10n ** BigInt(decimals), bottom });
  return withoutTrailingZeros(withPoint(units < 0n ? '-' : '', String(abs(units)), decimals));
}

/** How many decimals write it exactly, or undefined if they never end. */
function decimalsOf(bottom: bigint): number | undefined {
  let rest = bottom;
  let decimals = 0;
  for (; rest !== 1n; decimals++) {
    const factor = commonDivisor(rest, 10n);
    if (factor === 1n) return undefined;
    rest /= factor;
  }
  return decimals;
}

function approximate(fraction: Fraction): string {
  const nearest = Number(withDecimals(fraction, String(fraction.bottom).length + 25));
  return Math.abs(nearest) < SHORT_ENOUGH ? String(nearest) : withDecimals(fraction, ENDLESS_DECIMALS);
}

/**
 * A number that a double would alter, while an expression works on it. A quotient stays a fraction until it is
 * written, so that `10 / 3 * 3` is 10. Its fields are private, so that the library finds nothing inside it.
 */
export class ExactNumber {
  readonly #digits: string;
  readonly #endless: Fraction | undefined;

  constructor(digits: string, endless?: Fraction) {
    this.#digits = digits;
    this.#endless = endless;
  }

  /** The result of a calculation: a double wherever one will do. */
  static of(top: bigint, bottom = 1n): number | ExactNumber {
    const divisor = commonDivisor(top, bottom);
    const fraction = { top: top / divisor, bottom: bottom / divisor };
    if (abs(top / bottom) >= TOO_LARGE) throw outOfRange();
    if (fraction.bottom > FINEST) return ExactNumber.of(nearestOf({ top: top * FINEST, bottom }), FINEST);
    const decimals = decimalsOf(fraction.bottom);
    if (decimals === undefined) return new ExactNumber(approximate(fraction), fraction);
    const digits = withDecimals(fraction, decimals);
    const number = Number(digits);
    return fitsDouble(digits) && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : new ExactNumber(digits);
  }

  /** As JSON writes it. */
  get digits(): string {
    return this.#digits;
  }

  /** Without an exponent or trailing zeros. */
  get decimal(): string {
    return withoutTrailingZeros(withoutExponent(this.#digits));
  }

  get isEndless(): boolean {
    return this.#endless !== undefined;
  }

  /** The double of the same value, if there is one. */
  get double(): number | undefined {
    return !this.#endless && fitsDouble(this.#digits) ? Number(this.#digits) : undefined;
  }

  get fraction(): Fraction {
    return this.#endless ?? fractionOfDigits(this.#digits);
  }

  /** For the library's error messages. */
  toJSON(): unknown {
    return JSON.rawJSON(this.#digits);
  }
}
