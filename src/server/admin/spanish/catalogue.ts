// Refloat stores and logs its text in English, so text is translated when it is shown, a sentence at a time. What was
// stored long ago is then covered too, and a sentence that is not in the catalogue stays as it is.
//
// An entry has no final full stop. `job[s]` and `[is|are]` follow the number before them, and `{holes}` take:
//   {n} {m} {k}     a number
//   {name} {flow}   one word
//   {time}          a time
//   {reason}        another of Refloat's reasons, which is translated too
//   {list}          phrases with commas between them, which are translated too
//   {counts}        such a list that starts "47 matched"
//   any other       any text, which stays as it is

export type Entries = Record<string, string>;

const NUMBER = String.raw`(?:\d+(?:[,.]\d+)*|#)`;
const HOLES: Partial<Record<string, string>> = {
  n: NUMBER,
  m: NUMBER,
  k: NUMBER,
  name: String.raw`\S+`,
  flow: String.raw`\S+`,
  share: String.raw`\d+%?`,
  time: String.raw`\d[\d :+Z-]*`,
  counts: `${NUMBER} matched.*?`,
};
const MARKS = /\{(\w+)\}|\[([^\]|]*)(?:\|([^\]]*))?\]/g;
/** The text after a reason's first sentence may be the destination's, unless that sentence ends in a word of ours. */
const ENDS_IN_QUOTE = /\{(said|reason)\}$/;

interface Entry {
  english: string;
  translation: string;
  pattern: RegExp;
}

export interface Match extends Entry {
  values: Record<string, string>;
  /** The full stop, if the text had one. */
  ending: string;
}

function patternOf(english: string): RegExp {
  const source = english
    .replace(/[.*+?^$()\\]/g, '\\$&')
    .replace(MARKS, (_, hole?: string, first?: string, second = '') =>
      hole ? `(?<${hole}>${HOLES[hole] ?? '.+?'})` : `(?:${first}|${second})`,
    );
  return new RegExp(`^${source}$`, 's');
}

/** An entry that opens with words of its own comes first, and then the one that has most. */
function compile(entries: Entries): Entry[] {
  const weight = ({ english }: Entry) => english.replace(MARKS, '').length + (english.startsWith('{') ? 0 : 1000);
  return Object.entries(entries)
    .map(([english, translation]) => ({ english, translation, pattern: patternOf(english) }))
    .sort((a, b) => weight(b) - weight(a));
}

function find(entries: Entry[], text: string): Match | undefined {
  const bare = text.replace(/\.$/, '');
  // An entry that opens with a hole could otherwise swallow the start of a reply.
  const isReply = bare.startsWith('HTTP ');
  const entry = entries.find(({ english, pattern }) => (!isReply || english.startsWith('HTTP ')) && pattern.test(bare));
  return entry && { ...entry, values: entry.pattern.exec(bare)?.groups ?? {}, ending: text.slice(bare.length) };
}

export class Catalogue {
  readonly tag: string;
  readonly entries: { sentences: Entries; phrases: Entries };
  readonly #sentences: Entry[];
  readonly #phrases: Entry[];

  constructor(tag: string, entries: { sentences: Entries; phrases: Entries }) {
    this.tag = tag;
    this.entries = entries;
    this.#sentences = compile(entries.sentences);
    this.#phrases = compile(entries.phrases);
  }

  /** The entry for one sentence or phrase. */
  match(text: string): Match | undefined {
    return find(this.#sentences, text) ?? (text.endsWith('.') ? undefined : find(this.#phrases, text));
  }

  /** For Refloat's own prose. */
  readonly translate = (text: string): string =>
    text
      .split(/((?<=\.) |\n)/)
      .map((part) => this.#write(part, this.match(part)))
      .join('');

  /** For why a job failed: Refloat's words are translated, up to where the destination's or a handler's begin. */
  readonly translateReason = (text: string): string => {
    const [, first = text, rest] = /^(.*?\.) (.*)$/s.exec(text) ?? [];
    const opening = find(this.#sentences, first);
    if (rest && opening && !ENDS_IN_QUOTE.test(opening.english))
      return `${this.#write(first, opening)} ${this.translateReason(rest)}`;
    return this.#write(text, opening && find(this.#sentences, text));
  };

  #write(text: string, match: Match | undefined): string {
    if (!match) return text;
    const { translation, values } = match;
    let count = values.n;
    const written = translation.replace(MARKS, (_, hole?: string, first = '', second?: string) => {
      if (!hole) return (second === undefined ? ['', first] : [first, second])[count === '1' ? 0 : 1] as string;
      if (HOLES[hole] === NUMBER) count = values[hole];
      return this.#value(hole, values[hole] ?? '');
    });
    return written + match.ending;
  }

  #value(hole: string, value: string): string {
    if (hole === 'reason') return this.translateReason(value);
    if (HOLES[hole] === NUMBER && value !== '#') return Number(value.replaceAll(',', '')).toLocaleString(this.tag);
    if (hole !== 'list' && hole !== 'counts') return value;
    return value
      .split(/([,;] )/)
      .map((item) => this.#write(item, find(this.#phrases, item)))
      .join('');
  }
}
