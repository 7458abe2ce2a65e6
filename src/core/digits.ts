// A double cannot hold every number that JSON can write: it turns 19.90 into 19.9, and 99999999999999.99 into …98.
// Parsed JSON still holds doubles, so that handlers and connectors see ordinary values. The object or list around such
// a number keeps a hidden note of its digits, which `stringifyJson` and expressions read.

const DIGITS = Symbol('digits');

type Holder = Record<string | number, unknown> & { [DIGITS]?: Record<string | number, string> };
type Choice = (digits: string) => boolean;

/** Set only while Refloat writes JSON. Other serializers call `toJSON` too, and would not know a raw number. */
let isWritten: Choice | undefined;

function toJSON(this: Holder): unknown {
  if (!isWritten) return this;
  const copy = (Array.isArray(this) ? [...this] : { ...this }) as Holder;
  for (const name in this[DIGITS]) {
    const digits = digitsAt(this, name);
    if (digits !== undefined && isWritten(digits)) copy[name] = JSON.rawJSON(digits);
  }
  return copy;
}

function notesOf(holder: Holder): Record<string | number, string> {
  if (holder[DIGITS]) return holder[DIGITS];
  const notes = Object.setPrototypeOf({}, null) as Record<string, string>;
  Object.defineProperty(holder, DIGITS, { value: notes });
  if (!Object.hasOwn(holder, 'toJSON'))
    Object.defineProperty(holder, 'toJSON', { value: toJSON, writable: true, configurable: true });
  return notes;
}

/** Notes how the number in one field or item was written. */
export function keepDigits(holder: object, name: string | number, digits: string): void {
  notesOf(holder as Holder)[name] = digits;
}

/** How the number in one field or item was written, if a double does not show it. */
export function digitsAt(holder: object, name: string | number): string | undefined {
  const digits = (holder as Holder)[DIGITS]?.[name];
  // A handler may have put another value there since.
  return digits !== undefined && Number(digits) === (holder as Holder)[name] ? digits : undefined;
}

export function keepsDigits(holder: object): boolean {
  return (holder as Holder)[DIGITS] !== undefined;
}

/** Has a list say that it keeps digits if a list inside it does, since expressions flatten the two into one. */
export function noteInnerList(list: unknown[], item: unknown): void {
  if (Array.isArray(item) && keepsDigits(item)) notesOf(list as unknown as Holder);
}

/** While `write` runs, `JSON.stringify` writes the noted digits that `choice` takes. */
export function writingDigits(choice: Choice, write: () => string): string {
  const before = isWritten;
  isWritten = choice;
  try {
    return write();
  } finally {
    isWritten = before;
  }
}
