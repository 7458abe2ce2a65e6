import type { Call } from '../../core/ports/runtime.ts';
import { type Bound, type Result, SqlError } from './connection.ts';
import type { Querier } from './database.ts';

type Bind = (keys: readonly unknown[]) => Bound;

const asInteger = (key: string) => (/^(?:0|-?[1-9]\d{0,17})$/.test(key) ? BigInt(key) : key);

/**
 * The rows for keys, which are text whatever their column's type. SQLite converts text for a typed column, but not
 * for a computed or untyped one, where `'501'` does not find 501: there an empty answer is asked for again.
 */
export async function queryByKeys(querier: Querier, bind: Bind, keys: readonly string[], call: Call): Promise<Result> {
  const result = await querier.query(bind(keys), call);
  if (querier.dialect !== 'sqlite' || result.rows.length > 0) return result;
  const numeric = keys.map(asInteger);
  return numeric.some((key) => typeof key === 'bigint') ? querier.query(bind(numeric), call) : result;
}

/** As `queryByKeys`, but a key that PostgreSQL refuses as a value of its column has no rows, and spoils no other's. */
export async function queryByAnyKeys(
  querier: Querier,
  bind: Bind,
  keys: readonly string[],
  call: Call,
): Promise<Result> {
  try {
    return await queryByKeys(querier, bind, keys, call);
  } catch (error) {
    if (!(error instanceof SqlError) || !error.isBadParameter) throw error;
    if (keys.length === 1) return { columns: [], rows: [] };
    const first = await queryByAnyKeys(querier, bind, keys.slice(0, keys.length >> 1), call);
    const second = await queryByAnyKeys(querier, bind, keys.slice(keys.length >> 1), call);
    return first.rows.length === 0 ? second : { columns: first.columns, rows: [...first.rows, ...second.rows] };
  }
}
