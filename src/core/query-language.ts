// A value that is placed in a query, such as `where=Name=="{key}"`, must not be able to end its quotes.
import { because, OutcomeError } from './outcome.ts';
import { say, type Text } from './sentences/index.ts';

/** How a query language writes a quote inside quotes: `''`, `\'`, or not at all. */
export const ESCAPES = ['double', 'backslash', 'none'] as const;
export type Escape = (typeof ESCAPES)[number];

/** Where a placeholder stands. */
export interface Surroundings {
  /** The query parameter or JSON field that holds it. Undefined in the path of an address. */
  name: string | undefined;
  /** The path of the address. Undefined in a body. */
  path?: string | undefined;
  /** The written text of that parameter or field on each side, decoded. */
  before: string;
  after: string;
}

const QUOTED = /(["'])(?:\\.|(?!\1)[^\\])*\1/gs;
const ENDS_IN_OPERATOR = /(?:[=:(,<>~[]|\b(?:eq|ne|gt|ge|lt|le|like|contains))\s*$/i;
const JSON_OR_GRAPHQL = /^\s*(?:[{[]|(?:query|mutation)\b.*\{)/s;
const PLAIN_WORD = /^(?!.*--)[\p{L}\p{N}_.:+@-]+$/u;

interface Language {
  escape: Exclude<Escape, 'none'>;
  /** Other languages go by the same name, and in those a backslash would undo the doubling. */
  isShared?: boolean;
}

function languageOf({ name, path, before }: Surroundings): Language | undefined {
  if (JSON_OR_GRAPHQL.test(before) && name !== undefined) return { escape: 'backslash' };
  // OData, also as in /Customers('A1').
  if (name === '$filter' || (name === undefined && /\w\((?:\w+=)?'$/.test(before))) return { escape: 'double' };
  // Xero.
  if (name === 'where' && before !== '') return { escape: 'double', isShared: true };
  // QuickBooks and Salesforce.
  const isQueryAddress = path !== undefined && (name === 'query' || /\/query(?:All)?\/?$/.test(path));
  return isQueryAddress && /^\s*select\b/i.test(before) ? { escape: 'backslash' } : undefined;
}

/** The quote that is open at the placeholder, and whether it follows an operator, as it does not in prose. */
function openQuote({ before, after }: Surroundings) {
  const outside = before.replace(QUOTED, '_');
  const at = outside.search(/["']/);
  const mark = outside[at];
  if (mark === undefined || !after.includes(mark)) return undefined;
  return { mark, followsOperator: ENDS_IN_OPERATOR.test(outside.slice(0, at)) };
}

function refuse(why: Text): never {
  throw new OutcomeError({ kind: 'invalid', ...because(why) });
}

/**
 * Gives the function that writes a value for this place. Where the language is neither `declared` nor known, a value
 * that would need escaping is refused.
 */
export function textKeeper(label: string, place: Surroundings, declared: Escape | undefined): (text: string) => string {
  if (declared === 'none') return (text) => text;
  const known = languageOf(place);
  const language: Language | undefined = declared ? { escape: declared } : known;
  const quote = openQuote(place);
  if (!quote) {
    const isQuery = known !== undefined || /^\s*select\b.*\bfrom\b/is.test(place.before);
    if (!isQuery && !(declared && ENDS_IN_OPERATOR.test(place.before))) return (text) => text;
    return (text) => (PLAIN_WORD.test(text) ? text : refuse(say('query.needsQuotes', { label })));
  }
  if (!language && !quote.followsOperator) return (text) => text;

  const { mark } = quote;
  return (text) => {
    if (!text.includes(mark) && !text.includes('\\')) return text;
    if (!language || (language.isShared && text.includes('\\'))) refuse(say('query.needsEscape', { label }));
    if (language.escape === 'double') return text.replaceAll(mark, mark + mark);
    return text.replaceAll('\\', '\\\\').replaceAll(mark, `\\${mark}`);
  };
}
