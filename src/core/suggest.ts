import { closest, distance } from 'fastest-levenshtein';
import { inWords, say, type Sentence } from './sentences/index.ts';

/** A hint for a name that is not among `known`. */
export function suggestion(name: string, known: readonly string[]): Sentence {
  if (known.length === 0) return say('error.noneDefined');
  const nearest = closest(String(name), known);
  const isNear = distance(String(name).toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 3);
  return isNear ? say('error.didYouMean', { name: nearest }) : say('error.chooseFrom', { names: [...known] });
}

/** The same in English, for mistakes in a config or a command. */
export const suggest = (name: string, known: readonly string[]): string => inWords(suggestion(name, known));
