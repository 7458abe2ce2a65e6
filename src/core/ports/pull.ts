/** A job as a worker is given it. */
export interface PulledJob {
  id: number;
  flow: string;
  key: string;
  body: string;
  attempt: number;
  idempotencyKey: string;
  callback: string | undefined;
  /** How long the worker may stay silent. */
  deadlineMs: number;
}

export interface PullRequest {
  max: number;
  waitMs: number;
  /** Aborted once the worker has hung up. */
  signal: AbortSignal | undefined;
}

export interface PullTaker {
  ask(request: PullRequest): Promise<PulledJob[]>;
}
