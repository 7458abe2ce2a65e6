import type { Body } from '../../core/body.ts';
import { concealer } from '../../core/concealer.ts';
import { stringifyJson } from '../../core/json.ts';
import { bareKey } from '../../core/key.ts';
import { readQuery } from '../../core/query.ts';
import type { AttemptDetail } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { asPart, asWholeWords, isInAnySpelling, searchableText } from './mentions.ts';
import { countWithinBytes } from './pages.ts';
import { PAYLOAD } from './shared-bodies.ts';

export interface Sought {
  /** Found in the key, the reason, the payload, an edit, what was sent or a reply, in any case and spelling. */
  text?: string | undefined;
  /** Not searched, since whoever may search could spell one out a letter at a time. They never reach the database. */
  secrets?: readonly string[] | undefined;
}

type Holds = (stored: string | null | undefined) => boolean;

/** A page of results is often full after the first read, so reads start small. */
const READ_AT_ONCE = { first: 250, most: 4000 };

const mayBeSpelled = (stored: string) => stored.includes('\\') || stored.includes('%') || stored.normalize() !== stored;

function matcherOf({ text = '', secrets = [] }: Sought): Holds {
  const typed = text.trim() || text;
  const bare = bareKey(text);
  const isPartOf = asPart(typed);
  // "#501" is order 501, and not 15012.
  const namesOrder = bare === typed ? undefined : asWholeWords(bare);
  const isIn = (each: string) => isPartOf(each) || namesOrder?.(each) === true;
  // As it stands too: text may be copied from a payload with its escapes.
  const isAnywhereIn = (stored: string, test: typeof isIn) =>
    test(stored) || (mayBeSpelled(stored) && isInAnySpelling(stored, test));
  const conceal = concealer(secrets, '\0');
  const isShownIn = (each: string) => isIn(conceal(each));
  return (stored) =>
    !!stored && isAnywhereIn(stored, isIn) && (secrets.length === 0 || isAnywhereIn(conceal(stored), isShownIn));
}

function queryText(headers: string | null): string | undefined {
  if (!headers?.includes('query')) return undefined;
  try {
    return stringifyJson(Object.values(readQuery(JSON.parse(headers) as Record<string, string>)));
  } catch {
    return undefined;
  }
}

async function matchPayloads(tx: Tx, ids: number[], holds: Holds): Promise<number[]> {
  const rows = await tx.tuples<[number, string | null, string | null, Uint8Array | null, string | null]>(
    `select j.id, j.headers, ${PAYLOAD.body}, ${PAYLOAD.bytes}, (select body from edits where job = j.id)
     from jobs j where j.id = any(?)`,
    ids,
  );
  function isInBody(body: Body, headers: string | null): boolean {
    const decoded = searchableText(body, headers);
    return holds(decoded) || (typeof body === 'string' && body !== decoded && holds(body));
  }
  const matching = rows.filter(
    ([, headers, body, bytes, edited]) =>
      isInBody(body ?? bytes ?? '', headers) || holds(edited) || holds(queryText(headers)),
  );
  return matching.map(([id]) => id);
}

/** What went out and what came back. The names of an attempt's own fields are not searched. */
async function matchExchanges(tx: Tx, ids: number[], holds: Holds): Promise<number[]> {
  const attempts = await tx.tuples<[number, string]>(
    'select job, detail from attempts where job = any(?) and detail is not null',
    ids,
  );
  const results = await tx.tuples<[number, string | null]>(
    'select job, result from steps where job = any(?) union all select job, result from results where job = any(?)',
    ids,
    ids,
  );
  const isInAttempt = ({ sent, reply }: AttemptDetail) => holds(sent) || holds(reply);
  return [
    ...attempts.filter(([, detail]) => isInAttempt(JSON.parse(detail) as AttemptDetail)),
    ...results.filter(([, result]) => holds(result)),
  ].map(([id]) => id);
}

async function matchAll(tx: Tx, ids: number[], holds: Holds): Promise<Set<number>> {
  const rows = await tx.tuples<[id: number, size: number | null, key: string, reason: string | null]>(
    `select j.id, ${PAYLOAD.size}, j.key, (select reason from shelf where id = j.id) from jobs j where j.id = any(?)`,
    ids,
  );
  const found = new Set(rows.filter(([, , key, reason]) => holds(key) || holds(reason)).map(([id]) => id));
  for (const left = rows.filter(([id]) => !found.has(id)); left.length > 0;) {
    const page = left.splice(0, countWithinBytes(left.map(([, size]) => size))).map(([id]) => id);
    for (const id of await matchPayloads(tx, page, holds)) found.add(id);
    const rest = page.filter((id) => !found.has(id));
    for (const id of await matchExchanges(tx, rest, holds)) found.add(id);
  }
  return found;
}

/** Those of the jobs that hold the text outside every secret, in the same order. It stops once it has `enough`. */
export async function jobsHolding(tx: Tx, ids: number[], sought: Sought, enough = Infinity): Promise<number[]> {
  const holds = matcherOf(sought);
  const found: number[] = [];
  let count = READ_AT_ONCE.first;
  for (let at = 0; at < ids.length && found.length < enough; count = Math.min(count * 4, READ_AT_ONCE.most)) {
    const next = ids.slice(at, at + count);
    const matching = await matchAll(tx, next, holds);
    found.push(...next.filter((id) => matching.has(id)));
    at += next.length;
  }
  return found;
}
