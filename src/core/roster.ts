const RENEW_EVERY = 200;

/**
 * A set for items that come and go thousands of times a second. V8 links each table of a Set to the next one and leaves
 * the items in the old ones, so once a table has aged, all later items outlive the quick collections. Starting a new
 * Set now and then breaks that chain.
 */
export class Roster<Item> {
  #items = new Set<Item>();
  #added = 0;

  get size(): number {
    return this.#items.size;
  }

  add(item: Item): void {
    if (++this.#added > RENEW_EVERY + this.size) {
      this.#items = new Set(this.#items);
      this.#added = 0;
    }
    this.#items.add(item);
  }

  delete(item: Item): void {
    this.#items.delete(item);
  }

  /** Oldest first. */
  [Symbol.iterator](): IterableIterator<Item> {
    return this.#items.values();
  }
}
