import type { Expression } from '../../core/expression.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';

export type Identity = string | number;

/** Pages shift and reshuffle among neighbours, so a long read can forget its distant past. */
const GENERATION = 250_000;

/** What tells each record from the others: the user's `id`, its `id` field, or else its whole content. */
export async function identitiesOf(records: readonly unknown[], id: Expression | undefined): Promise<Identity[]> {
  const identities: Identity[] = [];
  for (const record of records) {
    let value = id ? id(record) : isRecord(record) ? (record.id ?? record._id) : undefined;
    if (value instanceof Promise) value = await value;
    identities.push(typeof value === 'number' ? value : (toKey(value) ?? digestOf(stringifyJson(record))));
  }
  return identities;
}

/** The records of the pages read so far, in bounded memory. */
export class Seen {
  #newer = new Set<Identity>();
  #older = new Set<Identity>();

  readonly has = (identity: Identity): boolean => this.#newer.has(identity) || this.#older.has(identity);

  add(identities: readonly Identity[]): void {
    if (this.#newer.size >= GENERATION) {
      this.#older = this.#newer;
      this.#newer = new Set();
    }
    for (const identity of identities) this.#newer.add(identity);
  }
}
