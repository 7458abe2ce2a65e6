import { FORM_TYPE } from './form.ts';
import { isRecord, jsonAt } from './json.ts';
import { because, OutcomeError } from './outcome.ts';
import { say } from './sentences/index.ts';

export const FORM_HEADERS = Object.freeze({ 'content-type': FORM_TYPE });

type Pair = [name: string, value: string];

const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null;

function pairsOf(holder: object, field: string, name: string): Pair[] {
  const value = (holder as Record<string, unknown>)[field];
  if (value === undefined) return [];
  if (!isNested(value))
    return [[name, typeof value === 'string' ? value : value === null ? '' : jsonAt(holder, field)]];
  // As a form is read: a name that comes more than once is a list.
  const isRepeated = Array.isArray(value) && !value.some(isNested);
  return Object.keys(value).flatMap((inner) => pairsOf(value, inner, isRepeated ? name : `${name}[${inner}]`));
}

/**
 * A JSON object as a form. Text is taken to be a form already.
 *
 * @example writeForm({ to: 'Ana', meta: { id: 5 } }) // 'to=Ana&meta%5Bid%5D=5'
 */
export function writeForm(payload: unknown): string {
  if (typeof payload === 'string' && payload.includes('=')) return payload;
  if (!isRecord(payload)) throw new OutcomeError({ kind: 'invalid', ...because(say('form.needsFields')) });
  return new URLSearchParams(Object.keys(payload).flatMap((name) => pairsOf(payload, name, name))).toString();
}
