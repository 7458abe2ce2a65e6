import { withoutSecrets } from '../../core/secrets.js';
import type { Tx } from '../tx.js';
import { countWithinBytes } from './pages.js';

export interface Sought {
  /** Found in the key, the reason or the payload, whatever the case of its ASCII letters. */
  text?: string | undefined;
  /** Not searched, since whoever may search could spell one out a letter at a time. They never reach the database. */
  secrets?: readonly string[] | undefined;
}

const JOBS_AT_ONCE = 2000;
/** The payload is last, so that it is read only where nothing shorter matches. */
const COLUMNS = ['s.reason', 'j.key', 'j.body'];
const FROM = 'from jobs j left join shelf s on s.id = j.id where j.id = any(?)';

const like = (column: string) => `lower(${column}) like lower(?) escape '!'`;

async function matchesAmong(tx: Tx, ids: number[], { text = '', secrets = [] }: Sought): Promise<Set<number>> {
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  const anywhere = `select j.id ${FROM} and (${COLUMNS.map(like).join(' or ')})`;
  const unconfirmed = new Set(await tx.column<number>(anywhere, ids, ...COLUMNS.map(() => pattern)));
  const confirmed = new Set<number>();
  for (const column of COLUMNS) {
    if (unconfirmed.size === 0) break;
    const sql = `select j.id, octet_length(${column}) ${FROM} and ${like(column)}`;
    const sizes = await tx.tuples<[number, number]>(sql, [...unconfirmed], pattern);
    while (sizes.length > 0) {
      const page = sizes.splice(0, countWithinBytes(sizes.map(([, size]) => size))).map(([id]) => id);
      for (const [id, stored] of await tx.tuples<[number, string]>(`select j.id, ${column} ${FROM}`, page)) {
        const shown = withoutSecrets(stored, secrets, '\0');
        if (shown !== stored && !shown.toLowerCase().includes(text.toLowerCase())) continue;
        confirmed.add(id);
        unconfirmed.delete(id);
      }
    }
  }
  return confirmed;
}

/** The jobs among `ids` that hold the text, in the same order. It stops looking once it has `enough`. */
export async function withText(tx: Tx, ids: number[], sought: Sought, enough = Infinity): Promise<number[]> {
  const found: number[] = [];
  for (let at = 0; at < ids.length && found.length < enough; at += JOBS_AT_ONCE) {
    const some = ids.slice(at, at + JOBS_AT_ONCE);
    const matches = await matchesAmong(tx, some, sought);
    found.push(...some.filter((id) => matches.has(id)));
  }
  return found;
}
