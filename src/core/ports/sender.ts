import type { Headers } from '../body.ts';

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
  /** Answered with 200 and not stored. */
  | { kind: 'handshake'; headers?: Headers }
  | { kind: 'forged'; reason: string };

/** A webhook provider. */
export interface Sender {
  verify(request: Incoming, now: number): Verification;
  /** An expression for the id that stays the same on every redelivery, where there is one. */
  readonly eventId?: string;
  /** How long it keeps retrying a delivery that fails. 0 is never. */
  readonly retriesForMs: number;
  /** What it does to a hook that keeps failing, as a sentence. */
  readonly disablesHook?: string;
}
