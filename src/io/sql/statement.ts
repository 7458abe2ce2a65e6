import { RefloatError } from '../../core/errors.ts';
import type { Window } from '../../core/ports/reader.ts';
import { suggest } from '../../core/suggest.ts';
import { compileValue } from '../../core/template.ts';
import type { Dialect } from './address.ts';
import type { Bound } from './connection.ts';
import { offsetForWindow, sqliteInstant, writeBound } from './window.ts';

export type Placeholder = 'from' | 'to' | 'key' | 'keys';

interface Scope extends Window {
  timezone?: string;
  /** `{key}` is the first. */
  keys?: readonly unknown[];
  /** MySQL only: write the values into the text, to see the plan that such a query gets. */
  asLiterals?: boolean;
}

/** A user's query, whose placeholders become bound parameters. */
export interface Statement {
  readonly text: string;
  uses(name: Placeholder): boolean;
  bind(scope: Scope): Bound;
}

type Binder = (scope: Scope, parameter: (value: unknown) => string) => string;

const QUOTED = {
  postgres: String.raw`\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|(?<!\w)\$(?<tag>[a-zA-Z_]*)\$[^]*?\$\k<tag>\$|--.*`,
  mysql: String.raw`'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|\x60[^\x60]*\x60|(?:--\s|#).*`,
  sqlite: String.raw`'[^']*'|"[^"]*"|\x60[^\x60]*\x60|\[[^\]]*\]|--.*`,
};
const PLACEHOLDER = String.raw`(?<quote>'?)\{ ?(?<name>[a-zA-Z_]\w*)(?::(?<format>[^{}]+))? ?\}\k<quote>`;
const NAME = String.raw`(?:[\p{L}_][\p{L}\p{N}_]*|"[^"]+"|\x60[^\x60]+\x60)`;
const COMPARED_COLUMN = new RegExp(
  String.raw`(?<=(?:\b(?:WHERE|AND|OR|ON|HAVING)\s|\()\s*)((?:${NAME}\.)*${NAME})(\s*[<>]=?\s*|\s+BETWEEN\s+)$`,
  'iu',
);

const zoneOf = (scope: Scope) => scope.timezone ?? 'UTC';

function mistake(message: string, hint?: string): RefloatError {
  return new RefloatError('invalid_query', message, { hint });
}

/** A table's or column's name, whatever it holds. */
export function quoteName(name: string, dialect: Dialect): string {
  // SQLite could take an unknown name in double quotes for a text.
  const quote = dialect === 'postgres' ? '"' : '`';
  return quote + name.replaceAll(quote, quote + quote) + quote;
}

/** `orders`, or `schema.orders`. */
export function quoteTable(name: string, dialect: Dialect): string {
  return name
    .split('.')
    .map((part) => quoteName(part, dialect))
    .join('.');
}

/** The connection is read-only as well. This gives the reason early, and covers writing to files. */
function checkReadsOnly(code: string): void {
  if (!/^[\s(]*(?:SELECT|WITH|VALUES|TABLE)\b/i.test(code) || /\bINTO\b/i.test(code)) {
    throw mistake('The query must be a SELECT that only reads.');
  }
  if (/;\s*\S/.test(code)) throw mistake('The query must be a single statement.');
}

/** Hex means the same under every SQL mode, which no way of escaping does. */
function mysqlLiteral(text: string): string {
  return /^[\w .:-]*$/.test(text) ? `'${text}'` : `_utf8mb4 X'${Buffer.from(text).toString('hex')}'`;
}

function keysBinder(before: string, dialect: Dialect): Binder {
  if (dialect === 'postgres' && /\b(?:ANY|unnest)\s*\(\s*$/i.test(before))
    return ({ keys }, parameter) => parameter(keys);
  const [open, close] = /\bIN\s*$/i.test(before) ? ['(', ')'] : ['', ''];
  return ({ keys = [] }, parameter) => open + keys.map(parameter).join(', ') + close;
}

function timeBinder(name: 'from' | 'to', format: string | undefined, dialect: Dialect): Binder {
  if (format === undefined) return (scope, parameter) => parameter(writeBound(name, scope, dialect, zoneOf(scope)));
  const template = compileValue(`{${name}:${format}}`, [name]);
  return (scope, parameter) => parameter(template.render({ ...scope }));
}

/**
 * SQLite has no type for times and compares them as text, where `2027-01-02 23:00` is before `2027-01-02T01:00`.
 * So a column that is compared with a bare `{from}` or `{to}` is read as an instant, however it is written.
 */
function asInstant(parts: (string | Binder)[], before: string): string | undefined {
  if (COMPARED_COLUMN.test(before)) return before.replace(COMPARED_COLUMN, 'refloat_time($1)$2');
  const opening = parts.at(-2);
  const closesRange =
    typeof opening === 'string' && /refloat_time\(.*\)\s+BETWEEN\s+$/i.test(opening) && /^\s+AND\s+$/i.test(before);
  if (closesRange) return before;
  if (/\b(?:date|datetime|julianday|unixepoch)\s*\(\s*$/i.test(before)) return undefined;
  throw mistake(
    'SQLite would compare this time as text.',
    'Put the column first, as in created >= {from}, or name its format, as in {from:iso} or {from:unix}.',
  );
}

/** Throws a RefloatError unless `text` is one SELECT whose placeholders are among `names`. */
export function compileStatement(text: string, dialect: Dialect, names: readonly Placeholder[]): Statement {
  // A query pasted from an application names its key in the driver's own way.
  const native = dialect === 'postgres' ? String.raw`\$1\b` : String.raw`\?`;
  const tokens = new RegExp(
    String.raw`${PLACEHOLDER}|(?<native>${native})|${QUOTED[dialect]}|/\*(?!M?!)[^]*?\*/|;`,
    'g',
  );
  const parts: (string | Binder)[] = [];
  const used = new Set<string>();
  let before = '';
  let code = '';
  let at = 0;

  for (const match of text.matchAll(tokens)) {
    const [token] = match;
    const { quote, format, name = match.groups?.native && 'key' } = match.groups ?? {};
    const gap = text.slice(at, match.index);
    const isKnown = names.includes(name as Placeholder);
    at = match.index + token.length;
    code += gap + (token === ';' ? ';' : ' ');
    before += gap;
    if (name === undefined || (quote && !isKnown)) {
      const buried = names.find((each) => token.startsWith("'") && token.includes(`{${each}}`));
      if (buried) throw mistake(`{${buried}} cannot be part of a quoted text.`, 'Join the parts with || or CONCAT.');
      if (token !== ';') before += token;
      continue;
    }
    if (!isKnown)
      throw mistake(
        `${token} has no meaning here.`,
        suggest(
          `{${name}}`,
          names.map((each) => `{${each}}`),
        ),
      );
    used.add(name);
    if (name === 'from' || name === 'to') {
      const rewritten = dialect === 'sqlite' && format === undefined ? asInstant(parts, before) : undefined;
      const asNumber: Binder = (scope, parameter) => parameter(sqliteInstant(name, scope, zoneOf(scope)));
      parts.push(rewritten ?? before, rewritten ? asNumber : timeBinder(name, format, dialect));
    } else {
      if (format !== undefined) throw mistake(`{${name}} takes no format.`);
      parts.push(before, name === 'keys' ? keysBinder(before, dialect) : ({ keys }, parameter) => parameter(keys?.[0]));
    }
    before = '';
  }
  parts.push(before + text.slice(at));
  checkReadsOnly(code + text.slice(at));
  if (used.has('key') && used.has('keys')) throw mistake('The query must use either {keys} or {key}.');

  return {
    text,
    uses: (name) => used.has(name),
    bind(scope) {
      const values: unknown[] = [];
      const parameter = (value: unknown) =>
        scope.asLiterals && dialect === 'mysql' ? mysqlLiteral(String(value)) : parameterFor(values, value, dialect);
      const sql = parts.map((part) => (typeof part === 'string' ? part : part(scope, parameter))).join('');
      const isWindowed = used.has('from') || used.has('to');
      return isWindowed && dialect === 'mysql'
        ? { sql, values, offset: offsetForWindow(scope, zoneOf(scope)) }
        : { sql, values };
    },
  };
}

/** Adds a value to a statement's values, and gives the mark that stands for it. */
export function parameterFor(values: unknown[], value: unknown, dialect: Dialect): string {
  // SQLite would take any JavaScript number for a REAL, and store 501 as "501.0" in a text column.
  values.push(dialect === 'sqlite' && Number.isSafeInteger(value) ? BigInt(value as number) : value);
  return dialect === 'postgres' ? `$${values.length}` : '?';
}
