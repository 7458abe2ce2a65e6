import { hash } from 'node:crypto';
import { DAY } from '../../src/core/units.ts';
import { START, type Time } from './time.ts';

const MOST_LINES = 50;
const LAST_LINES = 10;

export interface Failure {
  /** 1: an effect was repeated. 2: a claim was false. 3: advice did not reach green. 0: the product itself broke. */
  judgement: 0 | 1 | 2 | 3;
  text: string;
  /** Such as `invoice 501`. */
  about?: string | undefined;
}

/** What happened, in order, and the first thing that was wrong. */
export class Story {
  readonly #time: Time;
  readonly #lines: { at: number; text: string; about: string | undefined }[] = [];
  #isOver = false;
  failure: Failure | undefined;

  constructor(time: Time) {
    this.#time = time;
  }

  tell(text: string, about?: string): void {
    if (!this.#isOver) this.#lines.push({ at: this.#time.now(), text, about });
  }

  fail(judgement: Failure['judgement'], text: string, about?: string): void {
    this.tell(`WRONG: ${text}`, about);
    if (!this.#isOver) this.failure = { judgement, text, about };
    this.end();
  }

  end(): void {
    this.#isOver = true;
  }

  /** The same for two plays of one seed. */
  digest(): string {
    return hash('sha1', JSON.stringify(this.#lines)).slice(0, 12);
  }

  /** Unless it is `whole`, it leaves out what concerns only other records than the one that went wrong. */
  text({ whole = false } = {}): string {
    const subject = whole ? undefined : this.failure?.about?.split(' ')[1];
    const lines = this.#lines
      .filter(({ about }) => !subject || !about || about.endsWith(` ${subject}`))
      .map(({ at, text, about }) => {
        const day = Math.floor(at / DAY) - Math.floor(START / DAY) + 1;
        return `  day ${day} ${new Date(at).toISOString().slice(11, 23)}  ${about ? `${about}: ` : ''}${text}`;
      });
    if (!whole && lines.length > MOST_LINES) lines.splice(MOST_LINES - LAST_LINES, lines.length - MOST_LINES, '  …');
    return lines.join('\n');
  }
}
