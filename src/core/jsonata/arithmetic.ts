// Decimal arithmetic. Amounts of up to 15 digits are worked out as whole numbers of their smallest unit, which doubles
// hold exactly. Only the rest pays for bigint fractions.
import { isAmountText } from '../decimal.ts';
import { MOST_DIGITS } from '../json.ts';
import { ExactNumber, type Fraction, floorOf, fractionOfDigits, nearestOf } from './exact-number.ts';

export type Amount = number | ExactNumber;

const MOST_UNITS = 1e15;
const FINEST_UNIT = 1e8;

/** A number of any kind, or text such as "29.35", ready to calculate with. Undefined for anything else. */
export function amountOf(value: unknown): Amount | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? value : undefined;
  if (value instanceof ExactNumber) return value.double ?? value;
  if (typeof value === 'bigint') return amountOf(new ExactNumber(String(value)));
  if (typeof value !== 'string' || value.length > MOST_DIGITS || !isAmountText(value)) return undefined;
  return value.length <= 15 ? Number(value) : amountOf(new ExactNumber(value));
}

export function fractionOf(amount: Amount): Fraction {
  return typeof amount === 'number' ? fractionOfDigits(String(amount)) : amount.fraction;
}

/** The power of ten that makes it a whole number of at most 15 digits, or NaN. */
function scaleOf(amount: number): number {
  for (let scale = 1; scale <= FINEST_UNIT; scale *= 10) {
    const units = Math.round(amount * scale);
    if (units / scale === amount) return Math.abs(units) < MOST_UNITS ? scale : NaN;
  }
  return NaN;
}

const fits = (units: number) => Math.abs(units) < MOST_UNITS;

export function add(left: Amount, right: Amount): Amount {
  if (typeof left === 'number' && typeof right === 'number') {
    const scale = Math.max(scaleOf(left), scaleOf(right));
    const units = Math.round(left * scale) + Math.round(right * scale);
    if (fits(left * scale) && fits(right * scale) && fits(units)) return units / scale;
  }
  const a = fractionOf(left);
  const b = fractionOf(right);
  return ExactNumber.of(a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom);
}

export function negate(amount: Amount): Amount {
  if (typeof amount === 'number') return -amount;
  const { top, bottom } = amount.fraction;
  return ExactNumber.of(-top, bottom);
}

export function subtract(left: Amount, right: Amount): Amount {
  return add(left, negate(right));
}

export function multiply(left: Amount, right: Amount): Amount {
  if (typeof left === 'number' && typeof right === 'number') {
    const leftScale = scaleOf(left);
    const rightScale = scaleOf(right);
    const units = Math.round(left * leftScale) * Math.round(right * rightScale);
    if (fits(units)) return units / (leftScale * rightScale);
  }
  const a = fractionOf(left);
  const b = fractionOf(right);
  return ExactNumber.of(a.top * b.top, a.bottom * b.bottom);
}

function quotientOf(left: Amount, right: Amount): Fraction {
  const a = fractionOf(left);
  const b = fractionOf(right);
  // JSONata would give Infinity, which JSON writes as null.
  if (b.top === 0n) throw new RangeError('Division by zero');
  const sign = b.top < 0n ? -1n : 1n;
  return { top: sign * a.top * b.bottom, bottom: sign * a.bottom * b.top };
}

export function divide(left: Amount, right: Amount): Amount {
  if (typeof left === 'number' && typeof right === 'number' && right !== 0) {
    const quotient = left / right;
    if (scaleOf(quotient) > 0 && multiply(quotient, right) === left) return quotient;
  }
  const { top, bottom } = quotientOf(left, right);
  return ExactNumber.of(top, bottom);
}

export function remainder(left: Amount, right: Amount): Amount {
  if (Number.isSafeInteger(left) && Number.isSafeInteger(right) && right !== 0)
    return (left as number) % (right as number);
  const { top, bottom } = quotientOf(left, right);
  return subtract(left, multiply(right, ExactNumber.of(top / bottom)));
}

/** Below zero if `left` is the smaller, zero if they are equal. */
export function compare(left: Amount, right: Amount): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  const a = fractionOf(left);
  const b = fractionOf(right);
  return Math.sign(Number(a.top * b.bottom - b.top * a.bottom));
}

export function floor(amount: Amount): Amount {
  return typeof amount === 'number' ? Math.floor(amount) : ExactNumber.of(floorOf(amount.fraction));
}

export function round(amount: Amount, decimals: number): Amount {
  if (typeof amount === 'number' && scaleOf(amount) <= 10 ** decimals) return amount;
  const { top, bottom } = fractionOf(amount);
  const unit = fractionOfDigits(`1e${-decimals}`);
  return ExactNumber.of(nearestOf({ top: top * unit.bottom, bottom: bottom * unit.top }) * unit.top, unit.bottom);
}

export function power(base: Amount, exponent: number): Amount {
  const { top, bottom } = exponent < 0 ? quotientOf(1, base) : fractionOf(base);
  const times = BigInt(Math.abs(exponent));
  return ExactNumber.of(top ** times, bottom ** times);
}

/** `compare` for any two values, or undefined if either is not an amount. */
export function compareAmounts(left: unknown, right: unknown): number | undefined {
  const a = amountOf(left);
  const b = a === undefined ? a : amountOf(right);
  return a === undefined || b === undefined ? undefined : compare(a, b);
}
