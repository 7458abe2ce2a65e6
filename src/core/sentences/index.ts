// What Refloat says is data: a code and its parameters. It becomes words at the edge, in the reader's language.
// The console runs this in the browser, so nothing in this folder imports from Node.
import { ENGLISH } from './en/index.ts';
import { SPANISH } from './es/index.ts';

export const LANGUAGES = ['en', 'es'] as const;
export type Language = (typeof LANGUAGES)[number];

type Catalogue = typeof ENGLISH;
export type SentenceCode = keyof Catalogue;

const CATALOGUES: Record<Language, Catalogue> = { en: ENGLISH, es: SPANISH };

/** Plain data, so that it can be stored and can cross between threads. */
export interface Sentence {
  $sentence: SentenceCode;
  params?: Record<string, unknown> | undefined;
}

/** A string is someone else's words, or was stored as text, and is shown as it is. */
export type Text = Sentence | string;

/** Where an entry takes text, another sentence may stand. */
type Given<Value> = Value extends string
  ? string extends Value
    ? Text
    : Value
  : Value extends readonly string[]
    ? readonly Given<Value[number]>[]
    : Value;

export type ParamsOf<Code extends SentenceCode> = Catalogue[Code] extends (params: infer Params) => string
  ? [params: { [Name in keyof Params]: Given<Params[Name]> }]
  : [];

/** @example say('reason.gaveUp', { attempts: 5, reason: 'HTTP 500' }) */
export function say<Code extends SentenceCode>(code: Code, ...[params]: ParamsOf<Code>): Sentence {
  return params ? { $sentence: code, params } : { $sentence: code };
}

export function isSentence(value: unknown): value is Sentence {
  return typeof (value as Partial<Sentence> | null | undefined)?.$sentence === 'string';
}

export function inWords(text: Text, language: Language = 'en'): string {
  if (typeof text === 'string') return text;
  const catalogue = CATALOGUES[language];
  // A later release may have stored a code that this one lacks.
  if (!Object.hasOwn(catalogue, text.$sentence)) return text.$sentence;
  const entry = catalogue[text.$sentence] as string | ((params: unknown) => string);
  return typeof entry === 'string' ? entry : entry(worded(text.params ?? {}, language));
}

/** A value whose sentences have become strings. */
export type Worded<Value> = Value extends Sentence
  ? string
  : Value extends Uint8Array | Date | ((...args: never[]) => unknown)
    ? Value
    : Value extends object
      ? { [Field in keyof Value]: Worded<Value[Field]> }
      : Value;

/** A sender chooses its headers' names, so they can look like a sentence. Users' other data is answered as text. */
function isHeaders(name: string, field: unknown): boolean {
  return name === 'headers' && Object.values(field ?? {}).every((value) => typeof value === 'string');
}

/** A copy of plain data with each sentence in it put into words. This is how a face answers. */
export function worded<Value>(value: Value, language: Language = 'en'): Worded<Value> {
  if (isSentence(value)) return inWords(value, language) as Worded<Value>;
  if (Array.isArray(value)) return value.map((item: unknown) => worded(item, language)) as Worded<Value>;
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype)
    return value as Worded<Value>;
  const fields = Object.entries(value).map(([name, field]: [string, unknown]) => [
    name,
    isHeaders(name, field) ? field : worded(field, language),
  ]);
  return Object.fromEntries(fields) as Worded<Value>;
}

/** The same text with `change` applied to each string in it, such as to conceal secrets. */
export function mapWords(text: Text, change: (words: string) => string): Text {
  const map = (value: unknown): unknown => {
    if (typeof value === 'string' || isSentence(value)) return mapWords(value, change);
    return Array.isArray(value) ? value.map(map) : value;
  };
  if (typeof text === 'string') return change(text);
  if (!text.params) return text;
  return {
    ...text,
    params: Object.fromEntries(Object.entries(text.params).map(([name, value]) => [name, map(value)])),
  };
}

/** Whole sentences, one after another. What is false or missing is left out. */
export function paragraph(...texts: (Text | false | null | undefined)[]): Sentence {
  return say('paragraph', { texts: texts.filter((text) => !!text) as Text[] });
}
