import type { Notes } from '../../core/ports/runtime.ts';

type Hit = Record<string, unknown>;

const noteOf = (field: string) => `algolia:sent:${field}`;

/**
 * Algolia leaves an index's unretrievable attributes out of every reply, and an ordinary key may not ask which they are.
 * Their sign is a field that was sent, and that no record shows.
 */
export class SentFields {
  readonly #fields: readonly string[];
  readonly #notes: Notes;
  readonly #noted = new Set<string>();

  constructor(fields: readonly string[], notes: Notes) {
    this.#fields = fields;
    this.#notes = notes;
  }

  /** Those of the fields that any of these records has. */
  heldBy(records: readonly Hit[]): string[] {
    return this.#fields.filter((field) => records.some((record) => record[field] !== undefined));
  }

  async note(records: readonly Hit[]): Promise<void> {
    for (const field of new Set(this.heldBy(records)).difference(this.#noted)) {
      await this.#notes.set(noteOf(field), true);
      this.#noted.add(field);
    }
  }

  async sentBesides(shown: ReadonlySet<string>): Promise<string[]> {
    const unshown = this.#fields.filter((field) => !shown.has(field));
    const wereSent = await Promise.all(unshown.map((field) => this.#notes.get<boolean>(noteOf(field))));
    return unshown.filter((_, at) => wereSent[at]);
  }
}
