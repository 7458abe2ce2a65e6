import type { Claim } from '../../core/job.ts';

/** A process runs one suspect at a time, so that a crash can be pinned on it. */
export interface SuspectTurn {
  /** Those who hold the suspect, or are asking for one. */
  takenBy?: SpecialClaims | undefined;
}

/** The claims of one dispatcher that are rationed: retries, the suspect, and the breaker's probe. */
export class SpecialClaims {
  readonly #turn: SuspectTurn;
  retries = 0;
  #hasSuspect = false;
  #probe: number | undefined;

  constructor(turn: SuspectTurn) {
    this.#turn = turn;
  }

  /** Whether the next exchange may claim a suspect. Follow it with `afterExchange`. */
  askForSuspect(): boolean {
    this.#turn.takenBy ??= this;
    return this.#turn.takenBy === this && !this.#hasSuspect;
  }

  afterExchange(): void {
    if (this.#turn.takenBy === this && !this.#hasSuspect) this.#turn.takenBy = undefined;
  }

  isProbe({ id }: Claim): boolean {
    return id === this.#probe;
  }

  take(claim: Claim, isProbe: boolean): void {
    if (claim.isRetry) this.retries++;
    if (claim.isSuspect) this.#hasSuspect = true;
    if (isProbe) this.#probe = claim.id;
  }

  letGo(claim: Claim): void {
    if (claim.isRetry) this.retries--;
    if (claim.id === this.#probe) this.#probe = undefined;
    if (claim.isSuspect) {
      this.#hasSuspect = false;
      this.#turn.takenBy = undefined;
    }
  }
}
