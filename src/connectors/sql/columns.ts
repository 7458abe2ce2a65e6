// Where a column keeps something other than what it was given, and the database calls that a success.
import { decimalOf, fitsDouble, withoutExponent } from '../../core/decimal.ts';
import { clip } from '../../core/key.ts';
import { type Text, say } from '../../core/sentences/index.ts';
import { storedUuid } from '../../core/uuid.ts';
import type { ResultColumn } from '../../io/sql/connection.ts';

/** A double is exact to so many digits. What follows is left over from the sender's arithmetic. */
const SURE_DIGITS = 15;
const ALL_DIGITS = 17;

/** Why a key would be stored as another, which some other record may have. */
export function changeOfKey(value: unknown, { name: column, kind }: ResultColumn): Text | undefined {
  if (typeof value !== 'string') return undefined;
  const isRespelled =
    kind === 'number' ? !Number.isNaN(Number(value)) && !decimalOf(value) : kind === 'padded' && value.endsWith(' ');
  if (!isRespelled) return undefined;
  const stored = kind === 'number' ? String(Number(value)) : value.trimEnd();
  return say('sql.keyWouldChange', { column, key: clip(value, 60), stored: clip(stored, 60) });
}

/** A number without what is left over from the sender's arithmetic, unless that reaches near the column's decimals. */
function asMeant(value: number, scale: number): number {
  const sure = Number(value.toPrecision(SURE_DIGITS));
  return Math.abs(value - sure) < 10 ** -(scale + 3) ? sure : value;
}

function changeByScale(value: unknown, { name: column, scale }: ResultColumn): Text | undefined {
  if (scale === undefined || Number.isInteger(value)) return undefined;
  const meant = typeof value === 'number' ? asMeant(value, scale) : value;
  const amount = decimalOf(typeof meant === 'string' ? withoutExponent(meant.trim()) : meant);
  const decimals = amount?.split('.')[1]?.length ?? 0;
  if (amount === undefined || decimals <= Math.max(0, scale)) return undefined;
  return say('sql.wouldRound', { column, amount: clip(amount, 60), scale });
}

function changeByFloat(value: unknown, { name: column, floats }: ResultColumn): Text | undefined {
  const amount = floats && typeof value !== 'number' ? decimalOf(value) : undefined;
  if (amount === undefined || fitsDouble(amount)) return undefined;
  const isInteger = !amount.includes('.');
  if (isInteger && floats === 'non-integers' && BigInt.asIntN(64, BigInt(amount)) === BigInt(amount)) return undefined;
  // Some senders write a double with all of its digits, as 19.899999999999999 for 19.9.
  if (!isInteger && decimalOf(Number(amount).toPrecision(ALL_DIGITS)) === amount) return undefined;
  return say('sql.wouldLoseDigits', { column, amount: clip(amount, 60) });
}

/** Why an amount would be stored as another. */
export function changeOfAmount(value: unknown, column: ResultColumn): Text | undefined {
  return changeByScale(value, column) ?? changeByFloat(value, column);
}

/** A key as its column gives it back. */
export function keyAsStored(key: string, column: ResultColumn | undefined): string {
  if (column?.kind === 'uuid') return storedUuid(key) ?? key;
  return column?.kind === 'padded' ? key.replace(/(?<! ) +$/, '') : key;
}
