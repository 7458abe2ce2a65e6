import { withoutSecrets } from '../../core/secrets.js';
import type { Parameter, Tx } from '../tx.js';
import { countWithinBytes } from './pages.js';

export interface Sought {
  /** Found in the key, the reason or the payload, whatever the case of its ASCII letters. */
  text?: string | undefined;
  /** Not searched, since whoever may search could spell one out a letter at a time. They never reach the database. */
  secrets?: readonly string[] | undefined;
}

/** A job that holds the text, perhaps inside a secret, and the size of its payload. */
type Match = [id: number, size: number | null];

const MOST_READ_AT_ONCE = 10_000;
const COLUMNS = ['j.key', 's.reason', 'j.body'];
const HOLDS_TEXT = COLUMNS.map((column) => `lower(${column}) like lower(?) escape '!'`).join(' or ');

/** `from` is a from and a where, which call the jobs `j` and the shelf `s`. */
export function roughMatches(tx: Tx, from: string, parameters: Parameter[], text: string): Promise<Match[]> {
  const patterns = COLUMNS.map(() => `%${text.replace(/[!%_]/g, '!$&')}%`);
  return tx.tuples(`select j.id, octet_length(j.body) ${from} and (${HOLDS_TEXT})`, ...parameters, ...patterns);
}

/** The ids of those that hold the text outside every secret, in the same order. It stops once it has `enough`. */
export async function confirmMatches(tx: Tx, matches: Match[], sought: Sought, enough = Infinity): Promise<number[]> {
  const { text = '', secrets = [] } = sought;
  if (secrets.length === 0) return matches.map(([id]) => id);
  const found: number[] = [];
  for (let at = 0; at < matches.length && found.length < enough;) {
    const next = matches.slice(at, at + Math.min(enough, MOST_READ_AT_ONCE));
    const ids = next.slice(0, countWithinBytes(next.map(([, size]) => size))).map(([id]) => id);
    at += ids.length;
    const hidden = new Set<number>();
    const sql = 'select id, key, (select reason from shelf where id = j.id), body from jobs j where id = any(?)';
    for (const [id, ...texts] of await tx.tuples<[number, ...(string | null)[]]>(sql, ids)) {
      const stored = texts.join('\0');
      const shown = withoutSecrets(stored, secrets, '\0');
      if (shown !== stored && !shown.toLowerCase().includes(text.toLowerCase())) hidden.add(id);
    }
    for (const id of ids) if (!hidden.has(id)) found.push(id);
  }
  return found;
}
