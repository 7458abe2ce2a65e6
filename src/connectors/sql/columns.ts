// Where a column keeps something other than what it was given, and the database calls that a success.
import { decimalOf, withoutExponent } from '../../core/decimal.ts';
import { clip } from '../../core/key.ts';
import { type Text, say } from '../../core/sentences/index.ts';
import { storedUuid } from '../../core/uuid.ts';
import type { ResultColumn } from '../../io/sql/connection.ts';

/** A double is exact to so many digits. What follows is left over from the sender's arithmetic. */
const SURE_DIGITS = 15;

/** Why a key would be stored as another, which some other record may have. */
export function changeOfKey(value: unknown, { name: column, kind }: ResultColumn): Text | undefined {
  if (typeof value !== 'string') return undefined;
  const isRespelled =
    kind === 'number' ? !Number.isNaN(Number(value)) && !decimalOf(value) : kind === 'padded' && value.endsWith(' ');
  if (!isRespelled) return undefined;
  const stored = kind === 'number' ? String(Number(value)) : value.trimEnd();
  return say('sql.keyWouldChange', { column, key: clip(value, 60), stored: clip(stored, 60) });
}

/** Why an amount would be stored as another. */
export function changeOfAmount(value: unknown, { name: column, scale }: ResultColumn): Text | undefined {
  if (scale === undefined || Number.isInteger(value)) return undefined;
  const meant = typeof value === 'number' ? Number(value.toPrecision(SURE_DIGITS)) : value;
  const amount = decimalOf(typeof meant === 'string' ? withoutExponent(meant.trim()) : meant);
  const decimals = amount?.split('.')[1]?.length ?? 0;
  if (amount === undefined || decimals <= Math.max(0, scale)) return undefined;
  return say('sql.wouldRound', { column, amount: clip(amount, 60), scale });
}

/** A key as its column gives it back. */
export function keyAsStored(key: string, column: ResultColumn | undefined): string {
  if (column?.kind === 'uuid') return storedUuid(key) ?? key;
  return column?.kind === 'padded' ? key.replace(/(?<! ) +$/, '') : key;
}
