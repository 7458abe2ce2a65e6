import { hash } from 'node:crypto';

/** Chance that depends only on its name, so that leaving one step out of a story changes no other step's choices. */
export class Random {
  #state: number;

  constructor(...name: (string | number)[]) {
    this.#state = hash('sha1', name.join('/'), 'buffer').readInt32LE();
  }

  /** Mulberry32. */
  readonly next = (): number => {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), 1 | this.#state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  /** Undefined from an empty list. */
  pick<const Choice>(choices: readonly [Choice, ...Choice[]]): Choice;
  pick<Choice>(choices: readonly Choice[]): Choice | undefined;
  pick<Choice>(choices: readonly Choice[]): Choice | undefined {
    return choices[Math.floor(this.next() * choices.length)];
  }

  weighted<Choice extends { weight: number }>(choices: readonly Choice[]): Choice {
    let left = this.next() * choices.reduce((sum, { weight }) => sum + weight, 0);
    return choices.find(({ weight }) => (left -= weight) < 0) as Choice;
  }
}
