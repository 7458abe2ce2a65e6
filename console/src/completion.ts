import type { EventField } from './answers.ts';

const MOST_OFFERED = 8;
/** A path that ends at the caret. After `$` it is a function or a variable. */
const PATH_AT_END = /(?<![\w$.`])[a-z_](?:[\w.]|`[^`\n]*`|`[^`\n]*$)*$/i;
const STRINGS = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;

export interface Completion {
  /** What a chosen field replaces. */
  start: number;
  end: number;
  fields: EventField[];
}

/** The fields that go on from what is typed before the caret, and then those that hold it anywhere. */
export function completionAt(text: string, caret: number, known: EventField[], isAsked = false): Completion {
  const before = text.slice(0, caret);
  const isInString = /["']/.test(before.replace(STRINGS, ''));
  const [typed = ''] = PATH_AT_END.exec(before) ?? [];
  const [rest = ''] = /^\w*/.exec(text.slice(caret)) ?? [];
  const place = { start: caret - typed.length, end: caret + rest.length };
  if (isInString || (typed === '' && !isAsked)) return { ...place, fields: [] };

  const plain = (path: string) => path.replaceAll('`', '').toLowerCase();
  const sought = plain(typed);
  const depthOf = ({ path }: EventField) => path.split('.').length;
  const others = known.filter(({ path }) => path !== typed + rest).sort((a, b) => depthOf(a) - depthOf(b));
  const following = others.filter(({ path }) => plain(path).startsWith(sought));
  const holding = others.filter(({ path }) => plain(path).indexOf(sought) > 0);
  return { ...place, fields: [...following, ...holding].slice(0, MOST_OFFERED) };
}
