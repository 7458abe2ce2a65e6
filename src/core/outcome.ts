import { type Sentence, type Text, inWords } from './sentences/index.ts';

/** What came of one try at a job. */
export type Outcome = Verdict & {
  status?: number | undefined;
  /** What the far side said. It is clipped, and cleared of secrets, before it is stored. */
  reply?: string | undefined;
  /** @internal `reason` before it was put into English. */
  sentence?: Sentence | undefined;
};

/** A failure's reason, with the sentence that it was made from. */
export function because(text: Text): { reason: string; sentence?: Sentence } {
  return typeof text === 'string' ? { reason: text } : { reason: inWords(text), sentence: text };
}

/** A connector may have reworded a failure since it was made, and then its words stand. */
export function reasonOf({ reason, sentence }: { reason: string; sentence?: Sentence | undefined }): Text {
  return sentence && inWords(sentence) === reason ? sentence : reason;
}

type Verdict =
  /** `result` is what a flow that runs `after` this one gets, such as the reply's body. */
  | { kind: 'done'; result?: unknown }
  /** The destination will finish later. It is polled with `receipt`, or calls back. */
  | { kind: 'accepted'; receipt: string; pollAfterMs?: number | undefined }
  /**
   * Surely not processed. `isLasting`: every request will fail like this until a person acts. `putOffMs`: this job
   * alone is to wait for so long, and nothing is wrong with the destination.
   */
  | {
      kind: 'unavailable';
      reason: string;
      retryAfterMs?: number | undefined;
      isLasting?: boolean | undefined;
      putOffMs?: number | undefined;
    }
  /**
   * Perhaps processed. `stillWorking`: the far side may not have finished yet, as after a timeout.
   * `final`: it asked not to be tried again.
   */
  | {
      kind: 'doubt';
      reason: string;
      retryAfterMs?: number | undefined;
      stillWorking?: boolean | undefined;
      final?: boolean | undefined;
    }
  /** The data is wrong. */
  | { kind: 'invalid'; reason: string }
  /** The set-up is wrong: credentials, address or method. */
  | { kind: 'misconfigured'; reason: string };

export type Failure = Exclude<Outcome, { kind: 'done' | 'accepted' }>;

/** A 302 or 303 is also how some servers say that they have handled a POST. */
export function mayHaveActed(failure: Failure): boolean {
  return failure.kind === 'doubt' || failure.status === 302 || failure.status === 303;
}

export const DONE: Outcome = Object.freeze({ kind: 'done' });

/** Thrown from anywhere inside a delivery or a read, to end it with this outcome. */
export class OutcomeError extends Error {
  override name = 'OutcomeError';
  readonly outcome: Failure;

  constructor(outcome: Failure, options?: ErrorOptions) {
    super(outcome.reason, options);
    this.outcome = outcome;
  }

  /** For `textOf`. */
  get texts(): { message: Text } {
    return { message: reasonOf(this.outcome) };
  }
}
