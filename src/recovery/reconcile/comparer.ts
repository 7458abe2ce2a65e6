import { canonical, fieldDifferences, packFields, unpackFields } from '../../core/compare.ts';
import { decimalOf, Total } from '../../core/decimal.ts';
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
const REMOVED = 'gone';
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
  readonly hasExpectations: boolean;
  readonly counts = noCounts();
  readonly read = { source: 0, destination: 0 };
  undecided = 0;
  #differences: Difference[] = [];
  readonly #totals = { left: new Total(), right: new Total() };
  readonly #names: string[];
  /** The fields whose expected values only the transform vouches for. */
  readonly #isMapped: boolean[] = [];
  readonly #everSeen: Record<'left' | 'right', boolean[]> = { left: [], right: [] };

  constructor(compared: Compared) {
    this.#compared = compared;
    this.hasExpectations = compared.fields.some(({ expect }) => expect);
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

  /**
   * What the destination should hold for an event whose transform gives `payload`. The mapping is not its own
   * witness: `expect` comes first, and then the source's own amount. Where the mapped amount differs, it follows.
   */
  async packExpected(event: { body: unknown }, payload: unknown): Promise<string> {
    const { fields, hasAmount } = this.#compared;
    const values: unknown[] = [];
    const mappedAmount: unknown[] = [];
    for (const [at, { left, expect }] of fields.entries()) {
      const isAmount = hasAmount && at === 0;
      const mapped = await left(payload);
      const own = expect ? await expect(event) : await Promise.try(left, event.body).catch(() => undefined);
      const isWitness = expect !== undefined || (isAmount && decimalOf(own) !== undefined);
      const isChanged = own !== mapped && canonical(own, this.#compared) !== canonical(mapped, this.#compared);
      values.push(isWitness ? own : mapped);
      if (isChanged && isWitness && isAmount) mappedAmount.push(mapped ?? null);
      this.#isMapped[at] ||= isChanged && !isWitness;
    }
    return this.#pack('left', [...values, ...mappedAmount]);
  }

  /** A withdrawal speaks only of the fields that it sends. With no payload, the record should not be there at all. */
  async packWithdrawn(payload: unknown): Promise<string> {
    const valueOf = async ({ left }: Field) =>
      payload === undefined ? REMOVED : ((await left(payload)) ?? LEFT_ALONE);
    return packFields(await Promise.all(this.#compared.fields.map(valueOf)), this.#compared);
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
    const from = (version: string) =>
      fieldDifferences(this.#names, version, record).filter(({ left }) => left !== LEFT_ALONE);
    if (versions.slice(0, -1).some((version) => !isFailure(version) && from(version).length === 0)) return [];
    return from(versions.at(-1) ?? '').map(({ field, left, right }) => ({
      field,
      source: shown(left),
      destination: shown(right),
    }));
  }

  /** `sent` is the payload that really went out, where that is on record. */
  async mismatch(group: Joined, sent?: unknown): Promise<void> {
    const packed = group.left.at(-1) ?? '';
    if (isFailure(packed)) {
      const why = JSON.parse(packed.slice(NOT_BUILT.length)) as Text;
      return this.differ('mismatched', group, say('difference.notBuilt', { why }));
    }
    const fields = this.differingFields(group);
    const mappedAmount = unpackFields(packed)[this.#names.length];
    const parts: Text[] = [];
    for (const each of fields) {
      const at = this.#names.indexOf(each.field);
      const { left, expect } = this.#compared.fields[at] as Field;
      const value = sent === undefined ? undefined : await Promise.try(left, sent).catch(() => undefined);
      const { field, source, destination } = each;
      if (value !== undefined) each.sent = shown(canonical(value, this.#compared));
      const values = { field, source, destination };
      if (this.#isMapped[at]) parts.push(say('difference.mappedField', values));
      else if (each.sent === undefined || each.sent === source) parts.push(say('difference.field', values));
      else parts.push(say('difference.sentField', { ...values, sent: each.sent }));
      if (at === 0 && mappedAmount !== undefined && !expect)
        parts.push(say('difference.needsExpect', { field, mapped: shown(mappedAmount) }));
    }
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
    const basis = this.#isMapped[0] ? { checkedAgainst: 'mapping' as const } : {};
    return {
      complete: true,
      problem: null,
      counts,
      undecided,
      read,
      unexplained: counts.missing + counts.duplicated + counts.mismatched + counts.unexpected + undecided - explained,
      totals: this.#compared.hasAmount ? { field: this.#names[0] ?? '', ...totals, ...basis } : null,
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
