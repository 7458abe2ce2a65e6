// A service that refuses a credential often quotes it, as its own JSON, address, page or dump happens to write it.

export const CONCEALED = '[secret]';

/** One way to write a secret. `pattern` is slow to build, so it waits until a text holds `anchor`. */
interface Spelling {
  anchor: string;
  source(): string;
  pattern?: RegExp;
}

const LONGEST_ANCHOR = 12;
/** Each layer of JSON doubles those of the one inside it, and an address then escapes them. */
const BACKSLASH = String.raw`(?:\\|%5[Cc])`;
const CONTROL_LETTERS: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't' };
/** A form has "+" for a space, and base64 in an address has "-" and "_". */
const TWINS: Record<string, string> = { ' ': '+', '+': ' -', '/': '_' };

const hex = (code: number, digits: number) => code.toString(16).padStart(digits, '0');

function escapesOf(character: string): string[] {
  const code = character.codePointAt(0) as number;
  const utf8 = Buffer.from(character);
  const bytes = (list: Iterable<number>) =>
    [...list].map((byte) => `(?:%(?:25){0,2}|${BACKSLASH}{1,8}x)${hex(byte, 2)}`).join('');
  const units = character.split('').map((unit) => `${BACKSLASH}{1,8}u${hex(unit.charCodeAt(0), 4)}`);
  const escapes = [
    bytes(utf8),
    units.join(''),
    `(?:&|${BACKSLASH}{1,8}u0026)(?:amp;)?(?:#0{0,4}${code}|#x0{0,4}${hex(code, 1)}|[a-z]{2,8});`,
  ];
  if (code > 0x7f) escapes.push(RegExp.escape(utf8.toString('latin1')));
  if (code > 0x7f && code <= 0xff) escapes.push(bytes([code]));
  if (character in CONTROL_LETTERS) escapes.push(`${BACKSLASH}{1,8}${CONTROL_LETTERS[character]}`);
  return escapes;
}

/** Encoders differ in which signs they escape, and how, so each sign may come in any form. */
function signPattern(sign: string): string {
  const forms = [sign, ...(TWINS[sign] ?? '').split('').filter(Boolean)];
  const written = `(?i:${[...forms.flatMap(escapesOf), ...forms.map((form) => RegExp.escape(form))].join('|')})`;
  // CSV and SQL double a quote.
  return `(?:${BACKSLASH}{0,7}${written})${sign === '"' || sign === "'" ? '{1,2}' : ''}`;
}

function withAnyEscapes(text: string, ending = ''): Spelling {
  const runs = text.match(/[a-z\d]+/gi) ?? [];
  const anchor = runs.reduce((longest, run) => (run.length > longest.length ? run : longest), '');
  const source = () =>
    text.replace(/\\+|[^a-z\d]/giu, (sign) =>
      sign.startsWith('\\')
        ? `(?i:${escapesOf('\\').join('|')}|\\\\){${sign.length},${sign.length * 8}}`
        : signPattern(sign),
    ) + ending;
  return { anchor: anchor.slice(0, LONGEST_ANCHOR), source };
}

/** Inside a longer text, such as `user:password`, it can start at any of three places in a group. */
function inBase64(bytes: Buffer): Spelling[] {
  return [0, 1, 2].map((lead) => {
    const text = Buffer.concat([Buffer.alloc(lead), bytes]).toString('base64');
    const end = ((lead + bytes.length) * 4) / 3;
    return withAnyEscapes(text.slice(Math.ceil((lead * 4) / 3), Math.floor(end)), end % 1 ? '[\\w+/-]?={0,2}' : '');
  });
}

/** Hex, and the encoders that escape letters and digits too. */
function inHex(bytes: Buffer): Spelling[] {
  const lower = [...bytes].map((byte) => hex(byte, 2));
  const source = () => `(?i:${lower.map((pair) => String.raw`(?:%|\\{1,8}u00)?${pair}`).join('')})`;
  return [lower, lower.map((pair) => pair.toUpperCase())].flatMap((pairs) => [
    { anchor: pairs.slice(0, 6).join(''), source },
    { anchor: pairs.slice(0, 4).join('%'), source },
    { anchor: pairs.slice(0, 3).join('\\u00'), source },
  ]);
}

const SHORTEST_START = 12;

/** A service may quote a credential cut short. Most of one is as good as all of it. */
function cutShort(secret: string): Spelling[] {
  const length = Math.max(SHORTEST_START, Math.ceil(secret.length * 0.75));
  const start = secret.slice(0, length);
  if (length >= secret.length || !start.isWellFormed()) return [];
  const rest = [...secret.slice(length, length + 64)].map((character) => `(?:${RegExp.escape(character)}`);
  return [withAnyEscapes(start, rest.join('') + ')?'.repeat(rest.length))];
}

function spellingsOf(secret: string): Spelling[] {
  const bytes = Buffer.from(secret);
  return [withAnyEscapes(secret), ...cutShort(secret), ...inBase64(bytes), ...inHex(bytes)];
}

function placesIn(text: string, spellings: Spelling[]): { start: number; end: number }[] {
  const places = [];
  for (const spelling of spellings) {
    if (!text.includes(spelling.anchor)) continue;
    spelling.pattern ??= new RegExp(spelling.source(), 'g');
    for (const match of text.matchAll(spelling.pattern)) {
      places.push({ start: match.index, end: match.index + match[0].length });
    }
  }
  return places.sort((a, b) => a.start - b.start);
}

/**
 * Gives the function that takes these secrets out of a text: plain, escaped for JSON, an address, HTML, CSV or SQL,
 * in base64 or in hex.
 *
 * @example concealer(['ab/cd+ef'])('{"token":"ab\\/cd%2Bef"}') // '{"token":"[secret]"}'
 */
export function concealer(secrets: readonly string[], standIn = CONCEALED): (text: string) => string {
  if (secrets.length === 0) return (text) => text;
  const spellings = secrets.flatMap(spellingsOf);
  const anyAnchor = new RegExp(spellings.map(({ anchor }) => RegExp.escape(anchor)).join('|'));
  return (text) => {
    if (!anyAnchor.test(text)) return text;
    let clean = '';
    let at = 0;
    for (const { start, end } of placesIn(text, spellings)) {
      if (start >= at) clean += text.slice(at, start) + standIn;
      at = Math.max(at, end);
    }
    return clean + text.slice(at);
  };
}
