import { closest, distance } from 'fastest-levenshtein';
import { inWords, say, type Sentence } from './sentences/index.ts';

/** The one of `known` that `name` is probably a typo of. */
export function likelyMeant(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const nearest = closest(String(name), known);
  const isNear = distance(String(name).toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 3);
  return isNear ? nearest : undefined;
}

/** A hint for a name that is not among `known`. */
export function suggestion(name: string, known: readonly string[]): Sentence {
  if (known.length === 0) return say('error.noneDefined');
  const meant = likelyMeant(name, known);
  return meant === undefined
    ? say('error.chooseFrom', { names: [...known] })
    : say('error.didYouMean', { name: meant });
}

/** The same in English, for mistakes in a config or a command. */
export const suggest = (name: string, known: readonly string[]): string => inWords(suggestion(name, known));
