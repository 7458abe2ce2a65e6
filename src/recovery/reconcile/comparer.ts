import { fieldDifferences, packFields, unpackFields } from '../../core/compare.ts';
import { Total } from '../../core/decimal.ts';
import { RefloatError } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import type { Joined } from '../../io/join/index.ts';
import type { Field } from '../settings.ts';
import { CLASSES, type Comparison, type Counts, type Difference, type DifferenceKind } from './types.ts';

export interface Compared {
  fields: Field[];
  hasAmount: boolean;
  skipsAbsent: boolean;
  zone: string | undefined;
}

/** Stands for a field that the payload leaves alone. */
const LEFT_ALONE = '\0';
const LONGEST_VALUE = 80;
/** Starts the value of a record whose payload could not be built. No packed value starts so. The reason follows. */
const NOT_BUILT = '\x1eu';

/** What an expression failed to give is not known, and so is never compared as if it were empty. */
export const packFailure = (why: Text) => NOT_BUILT + JSON.stringify(why);
export const isFailure = (packed: string | undefined) => packed?.startsWith(NOT_BUILT) === true;

const noCounts = () => Object.fromEntries(CLASSES.map((name) => [name, 0])) as Counts;
const shown = (value: string) => (value === '' ? 'empty' : clip(value, LONGEST_VALUE));

/** Turns records into the small texts that are joined, and keeps the counts, totals and differences. */
export class Comparer {
  readonly #compared: Compared;
  readonly counts = noCounts();
  readonly read = { source: 0, destination: 0 };
  undecided = 0;
  #differences: Difference[] = [];
  readonly #totals = { left: new Total(), right: new Total() };
  readonly #names: string[];
  readonly #everSeen: Record<'left' | 'right', boolean[]> = { left: [], right: [] };

  constructor(compared: Compared) {
    this.#compared = compared;
    this.#names = compared.fields.map(({ name }) => name);
    for (const total of Object.values(this.#totals)) total.add('0.00');
  }

  /** A promise only where some field's expression gives one. */
  pack(side: 'left' | 'right', record: unknown): string | Promise<string> {
    const { fields } = this.#compared;
    if (fields.length === 0) return '';
    const values = new Array<unknown>(fields.length);
    let isPending = false;
    for (let at = 0; at < fields.length; at++) {
      const value = (values[at] = (fields[at] as Field)[side](record));
      isPending ||= value instanceof Promise;
    }
    return isPending ? Promise.all(values).then((all) => this.#pack(side, all)) : this.#pack(side, values);
  }

  #pack(side: 'left' | 'right', values: unknown[]): string {
    const seen = this.#everSeen[side];
    for (let at = 0; at < values.length; at++) {
      seen[at] ||= values[at] !== undefined;
      if (values[at] === undefined && side === 'left' && this.#compared.skipsAbsent) values[at] = LEFT_ALONE;
    }
    return packFields(values, this.#compared);
  }

  /** A mistyped field would agree everywhere, and so prove nothing. */
  requireFieldsSeen(): void {
    const { left, right } = this.#everSeen;
    const unseen = this.#names.find((_, at) => left[at] === false && right[at] === false);
    if (unseen === undefined || this.#compared.skipsAbsent) return;
    throw new RefloatError('unknown_field', say('reconcile.unseenField', { field: unseen }), {
      hint: say('reconcile.unseenFieldHint'),
    });
  }

  addAmounts(side: 'left' | 'right', key: string, packed: string[]): void {
    if (!this.#compared.hasAmount) return;
    for (const text of packed) {
      if (isFailure(text)) continue;
      const end = text.indexOf('\x1f');
      const amount = end < 0 ? text : text.slice(0, end);
      if (this.#totals[side].add(amount) || amount === '' || amount === LEFT_ALONE) continue;
      const where = say(side === 'left' ? 'end.source' : 'end.destination');
      throw new RefloatError(
        'not_an_amount',
        say('reconcile.notAnAmount', { field: this.#names[0] ?? '', key, end: where, value: shown(amount) }),
      );
    }
  }

  /** None if the destination's record agrees with any of the source's versions. Else against the last of them. */
  differingFields({ left: versions, right: [record = ''] }: Joined): NonNullable<Difference['fields']> {
    if (versions.includes(record)) return [];
    if (isFailure(versions.at(-1))) {
      const values = unpackFields(record);
      return this.#names.map((field, at) => ({ field, source: '?', destination: shown(values[at] ?? '') }));
    }
    return fieldDifferences(this.#names, versions.at(-1) ?? '', record)
      .filter(({ left }) => left !== LEFT_ALONE)
      .map(({ field, left, right }) => ({ field, source: shown(left), destination: shown(right) }));
  }

  mismatch(group: Joined): void {
    const packed = group.left.at(-1) ?? '';
    if (isFailure(packed)) {
      const why = JSON.parse(packed.slice(NOT_BUILT.length)) as Text;
      return this.differ('mismatched', group, say('difference.notBuilt', { why }));
    }
    const fields = this.differingFields(group);
    const parts = fields.map((each) => say('difference.field', each));
    this.differ('mismatched', group, say('difference.fields', { fields: parts }), { fields });
  }

  differ(kind: DifferenceKind, { key, left, right }: Joined, detail: Text, more?: Partial<Difference>): void {
    if (kind === 'undecided') this.undecided++;
    this.counts[kind === 'undecided' ? 'filtered' : kind]++;
    this.#differences.push({ kind, key, detail, records: { source: left.length, destination: right.length }, ...more });
  }

  /** Hands over the differences so far, once there are at least that many. */
  take(atLeast = 0): Difference[] {
    return this.#differences.length < atLeast ? [] : this.#differences.splice(0);
  }

  result(explained = 0): Comparison {
    const { counts, undecided, read } = this;
    const { left, right } = this.#totals;
    const totals = { source: String(left), destination: String(right), difference: String(left.minus(right)) };
    return {
      complete: true,
      problem: null,
      counts,
      undecided,
      read,
      unexplained: counts.missing + counts.duplicated + counts.mismatched + counts.unexpected + undecided - explained,
      totals: this.#compared.hasAmount ? { field: this.#names[0] ?? '', ...totals } : null,
    };
  }

  failure(problem: Comparison['problem']): Comparison {
    return {
      complete: false,
      problem,
      counts: noCounts(),
      undecided: 0,
      unexplained: 0,
      read: this.read,
      totals: null,
    };
  }
}
