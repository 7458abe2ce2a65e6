/** About how much memory the events of one kind, light or heavy, may take while they are read and stored. */
const ROOM_BYTES = 64 * 1024 * 1024;
const LIGHT_BYTES = 1024 * 1024;

class Line {
  #used = 0;
  readonly #waiting: { bytes: number; admit: () => void }[] = [];

  /** One that is larger than the room goes in alone. */
  #fits(bytes: number): boolean {
    return this.#used === 0 || this.#used + bytes <= ROOM_BYTES;
  }

  enter(bytes: number): Promise<void> | undefined {
    if (this.#waiting.length > 0 || !this.#fits(bytes))
      return new Promise((admit) => this.#waiting.push({ bytes, admit }));
    this.#used += bytes;
    return undefined;
  }

  leave(bytes: number): void {
    this.#used -= bytes;
    for (let next = this.#waiting[0]; next && this.#fits(next.bytes); next = this.#waiting[0]) {
      this.#waiting.shift();
      this.#used += next.bytes;
      next.admit();
    }
  }
}

/**
 * Parsed and split, an event takes many times the room of its bytes. Events wait here as bytes until there is room for
 * the rest. Light ones have a line of their own, so that an order never waits behind a catalogue.
 */
export class Workroom {
  readonly #light = new Line();
  readonly #heavy = new Line();

  /** A promise only if it has to wait. */
  enter(bytes: number): Promise<void> | undefined {
    return this.#lineFor(bytes).enter(bytes);
  }

  leave(bytes: number): void {
    this.#lineFor(bytes).leave(bytes);
  }

  #lineFor(bytes: number): Line {
    return bytes <= LIGHT_BYTES ? this.#light : this.#heavy;
  }
}
