import type { Claim, Ending, Result } from '../../core/job.ts';

const MAY_STOP_DESTINATION = new Set<Ending['kind']>(['unavailable', 'doubt', 'misconfigured', 'stuck', 'interrupted']);

/** Whether anything waits on the store hearing of this result. */
export function cannotLinger(claim: Claim, { ending, isProbe }: Result): boolean {
  const isSuccess = ending === undefined || ending.kind === 'done';
  return !isSuccess || claim.lane !== null || claim.isSuspect === true || isProbe === true;
}

/** What a dispatcher has yet to tell the store. */
export class Outbox {
  readonly results: Result[] = [];
  /** Claims to hand back without a try. */
  readonly released: number[] = [];
  /** Counted until the store has answered. Nothing starts meanwhile, since it may stop the destination. */
  unheardFailures = 0;

  get size(): number {
    return this.results.length + this.released.length;
  }

  add(result: Result): void {
    this.results.push(result);
    if (result.ending && MAY_STOP_DESTINATION.has(result.ending.kind)) this.unheardFailures++;
  }

  clear(): void {
    this.results.length = this.released.length = this.unheardFailures = 0;
  }
}
