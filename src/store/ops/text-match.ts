import { concealer } from '../../core/concealer.ts';
import type { Parameter, Tx } from '../tx.ts';
import { countWithinBytes } from './pages.ts';
import { PAYLOAD } from './shared-bodies.ts';

export interface Sought {
  /** Found in the key, the reason or the payload, whatever the case of its ASCII letters. */
  text?: string | undefined;
  /** Not searched, since whoever may search could spell one out a letter at a time. They never reach the database. */
  secrets?: readonly string[] | undefined;
}

/** A job that holds the text, perhaps inside a secret; the size of its payload; and its reason, if that holds it. */
type Match = [id: number, size: number | null, reason: string | null];

const MOST_READ_AT_ONCE = 10_000;
const COLUMNS = ['j.key', 's.reason', PAYLOAD.body];
const holdsText = (column: string) => `lower(${column}) like lower(?) escape '!'`;
const MATCH = `j.id, ${PAYLOAD.size}, case when ${holdsText('s.reason')} then s.reason end`;

/** `from` is a from and a where, which call the jobs `j` and the shelf `s`. */
export function roughMatches(tx: Tx, from: string, parameters: Parameter[], text: string): Promise<Match[]> {
  const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
  const sql = `select ${MATCH} ${from} and (${COLUMNS.map(holdsText).join(' or ')})`;
  return tx.tuples(sql, pattern, ...parameters, ...COLUMNS.map(() => pattern));
}

/** The ids of those that hold the text outside every secret, in the same order. It stops once it has `enough`. */
export async function confirmMatches(tx: Tx, matches: Match[], sought: Sought, enough = Infinity): Promise<number[]> {
  const { text = '', secrets = [] } = sought;
  if (secrets.length === 0) return matches.map(([id]) => id);
  const conceal = concealer(secrets, '\0');
  const isShownIn = (stored: string) => {
    const shown = conceal(stored);
    return shown === stored || shown.toLowerCase().includes(text.toLowerCase());
  };
  const found: number[] = [];
  for (let at = 0; at < matches.length && found.length < enough;) {
    const next = matches.slice(at, at + Math.min(enough, MOST_READ_AT_ONCE));
    const page = next.slice(0, countWithinBytes(next.map(([, size]) => size)));
    at += page.length;
    const unsure = page.filter(([, , reason]) => reason === null || !isShownIn(reason)).map(([id]) => id);
    const sql = `select id, key, (select reason from shelf where id = j.id), ${PAYLOAD.body} from jobs j where id = any(?)`;
    const rows = unsure.length > 0 ? await tx.tuples<[number, ...(string | null)[]]>(sql, unsure) : [];
    const hidden = new Set(rows.filter(([, ...texts]) => !isShownIn(texts.join('\0'))).map(([id]) => id));
    for (const [id] of page) if (!hidden.has(id)) found.push(id);
  }
  return found;
}
