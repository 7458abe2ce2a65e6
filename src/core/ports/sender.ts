import type { Headers } from '../body.ts';
import type { Sentence, Text } from '../sentences/index.ts';

export interface Incoming {
  method: string;
  headers: Readonly<Record<string, string | string[] | undefined>>;
  /** Without the `?`. */
  query: string;
  /** The bytes as they arrived. */
  body: Buffer;
}

export type Verification =
  /**
   * `headers` are the ones to store and forward: content and event headers, never credentials. `query` replaces the
   * request's, for a sender that has taken its credential out of it.
   */
  | { kind: 'event'; headers: Headers; body: Buffer; query?: string }
  /** Answered with 200 and not stored. Without a `body` of its own, it gets the sender's usual answer. */
  | { kind: 'handshake'; headers?: Headers; body?: string }
  | {
      kind: 'forged';
      reason: string;
      /** @internal `reason` before it was put into English. */
      sentence?: Sentence | undefined;
    };

/** What a sender signed and sent in place of an event that it could not build. */
export interface SenderError {
  problem: Text;
  advice: Text;
}

/** A webhook provider. */
export interface Sender {
  verify(request: Incoming, now: number): Verification;
  /** For a sender that does so. An error lasts until an event comes with the same value in `topicHeader`. */
  readonly errors?: { topicHeader: string; errorIn(body: Buffer, headers: Headers): SenderError | undefined };
  /** An expression for the id that stays the same on every redelivery, where there is one. */
  readonly eventId?: string;
  /** An event that has no such id is known by its content, which a redelivery does not change. */
  readonly keysByContent?: boolean;
  /** Takes apart a payload that may hold several events. Each has the shape of a payload that holds one. */
  readonly eventsIn?: (payload: unknown) => unknown[];
  /** What it wants with a 200, where Refloat's JSON will not do. */
  readonly answer?: { body: string; headers?: Headers };
  /** It wants no body with a 401. */
  readonly refusesSilently?: boolean;
  /** How long it keeps retrying a delivery that fails. 0 is never. */
  readonly retriesForMs: number;
  /** What it does to a hook that keeps failing, as a sentence. */
  readonly disablesHook?: Text;
}
