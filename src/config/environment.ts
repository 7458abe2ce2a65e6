import type { Mistake, OptionPath } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { SECRET_NAME } from '../core/secrets.ts';
import { suggest } from '../core/suggest.ts';
import type { Environment } from './env-file.ts';

const REFERENCE = /\$(\$?)\{([^{}]*)\}/g;
const INSIDE = /^\s*([\w.-]+)\s*(?::-(.*))?$/;
const SYNTAX = 'Write ${NAME} or ${NAME:-default}, or $${ for a plain ${.';
const IN_CURLY_QUOTES = /^[“”„‘’].*[“”‘’]$/s;
const UNCLOSED_QUOTE = /^("[^"]*|'[^']*)$/;

/** As other programs write a variable. Taken as text, it would make a secret that anyone can guess. */
const OTHER_SPELLING = /^(?:\$\(?|\{+ ?|%|<)([A-Z][A-Z\d_]+)(?:\)| ?\}+|%|>)?$/;
const BARE_DOLLAR = /\$([A-Z][A-Z\d]*_[A-Z\d_]+)/;

export interface Filled {
  value: unknown;
  /** Variables that are not set, or not written as one. */
  mistakes: Mistake[];
  /** The values of variables that are named like credentials. */
  secrets: string[];
}

const isCredentialName = (name: string) => SECRET_NAME.test(name) || /(KEY|PASS|AUTH|PWD)$/i.test(name);

/** A copy of a config's values, with each text replaced by what `change` makes of it. */
export function mapTexts(
  value: unknown,
  change: (text: string, path: OptionPath) => string,
  path: OptionPath = [],
): unknown {
  if (Array.isArray(value)) return value.map((item, at) => mapTexts(item, change, [...path, at]));
  if (!isRecord(value)) return typeof value === 'string' ? change(value, path) : value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTexts(item, change, [...path, name])]),
  );
}

function misspelling(text: string, environment: Environment): Omit<Mistake, 'path'> | undefined {
  if (IN_CURLY_QUOTES.test(text))
    return {
      message: 'This is in curly quotes, which would be part of the value.',
      hint: 'Use straight ones, or none.',
    };
  if (/(?<!\$)\$\{/.test(text.replace(REFERENCE, '')))
    return { message: 'A variable here cannot be read.', hint: SYNTAX };
  const whole = OTHER_SPELLING.exec(text)?.[1];
  const defined = [whole, BARE_DOLLAR.exec(text)?.[1], /^[A-Z\d]+_\w+$/.test(text) && isCredentialName(text) && text];
  const name = whole?.includes('_') ? whole : defined.find((each) => each && Object.hasOwn(environment, each));
  return name
    ? { message: `${name} would be taken as text, not as a variable.`, hint: `Write \${${name}}.` }
    : undefined;
}

function unset(name: string, environment: Environment): Omit<Mistake, 'path'> {
  if (/^(keys?|from|to|(body|headers)\..*)$/.test(name))
    return { message: `\${${name}} is not a variable.`, hint: `A placeholder has no $: write {${name}}.` };
  if (!Object.hasOwn(environment, name)) {
    const near = /^Did you mean.*/.exec(suggest(name, Object.keys(environment)))?.[0];
    const hint = `Set it in the environment, or add ${name}=… to the .env file beside the config.`;
    return { message: `The variable ${name} is not set.`, hint: near ? `${near} ${hint}` : hint };
  }
  const where = name in process.env ? 'the environment, which counts before .env' : 'the .env file beside the config';
  return { message: `The variable ${name} is empty.`, hint: `Give it a value in ${where}.` };
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, escape, inside = '']) =>
    escape ? [] : (INSIDE.exec(inside)?.[1] ?? []),
  );
}

/** Replaces `${NAME}` and `${NAME:-default}` in every text value. `$${` stands for a plain `${`. */
export function fillIn(values: unknown, environment: Environment): Filled {
  const mistakes: Mistake[] = [];
  const secrets: string[] = [];

  const value = mapTexts(values, (text, path) => {
    const refuse = (mistake: Omit<Mistake, 'path'>) => (mistakes.push({ path, ...mistake }), '');
    const misspelled = misspelling(text, environment);
    if (misspelled) return refuse(misspelled);
    return text.replace(REFERENCE, (whole, escape: string, inside: string) => {
      if (escape) return whole.slice(1);
      const [, name, fallback] = INSIDE.exec(inside) ?? [];
      if (!name) return refuse({ message: `${whole} is not a variable.`, hint: SYNTAX });
      const found = Object.hasOwn(environment, name) ? environment[name]?.trim() : undefined;
      if (!found) return fallback ?? refuse(unset(name, environment));
      if (IN_CURLY_QUOTES.test(found))
        return refuse({ message: `The value of ${name} is in curly quotes.`, hint: 'Use straight ones, or none.' });
      if (UNCLOSED_QUOTE.test(found))
        return refuse({
          message: `The value of ${name} opens a quote and does not close it.`,
          hint: 'Close it in .env.',
        });
      if (isCredentialName(name)) secrets.push(found);
      return found;
    });
  });
  return { value, mistakes, secrets };
}
