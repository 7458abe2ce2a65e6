import { isRecord, jsonAt } from '../core/json.ts';
import { clip } from '../core/key.ts';
import type { EventScope } from '../core/payload.ts';

/** Something that an expression can name. */
export interface EventField {
  /** Such as `body.billing.email`. */
  path: string;
  /** Its first value as JSON, or `{…}` or `[…]`. */
  example: string;
}

const MOST_FIELDS = 500;
const DEEPEST = 8;
/** Of a list, only so many are looked through for their fields. */
const FIRST_ITEMS = 5;
const EXAMPLE = 60;

const isPlainName = (name: string) => /^[a-z_]\w*$/i.test(name) && !/^(true|false|null|and|or|in)$/.test(name);

/** A step of a path, as JSONata reads it. */
const stepOf = (name: string) => (isPlainName(name) ? name : `\`${name}\``);

function partsOf(scope: EventScope): object {
  try {
    return scope.parts({ body: true, query: true });
  } catch {
    // The preview says why the body cannot be read.
    return { headers: scope.headers };
  }
}

export function fieldsOf(scope: EventScope, redact: (text: string) => string): EventField[] {
  const examples = new Map<string, string>();
  function visit(holder: object, name: string | number, path: string, depth: number): void {
    const value = (holder as Record<string, unknown>)[name];
    if (value === undefined || examples.size >= MOST_FIELDS || depth > DEEPEST) return;
    if (!examples.has(path)) {
      const isWhole = typeof value === 'object' && value !== null;
      const example = isWhole ? (Array.isArray(value) ? '[…]' : '{…}') : jsonAt(holder, name).slice(0, 10 * EXAMPLE);
      examples.set(path, clip(redact(example), EXAMPLE));
    }
    if (Array.isArray(value)) value.slice(0, FIRST_ITEMS).forEach((_, at) => visit(value, at, path, depth + 1));
    if (!isRecord(value)) return;
    for (const inner of Object.keys(value).slice(0, MOST_FIELDS))
      if (!inner.includes('`')) visit(value, inner, `${path}.${stepOf(inner)}`, depth + 1);
  }
  const parts = partsOf(scope);
  for (const root of ['body', 'query', 'headers']) visit(parts, root, root, 0);
  return Array.from(examples, ([path, example]) => ({ path, example }));
}
