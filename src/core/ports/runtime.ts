export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Milliseconds on a scale that never jumps, for measuring. */
  elapsed(): number;
  /**
   * Runs `task` once after `ms`, and returns a function that cancels it. A test's clock does not stop at a
   * `routine` task, such as a poll: it runs it at its next stop. It moves on by itself to an `awaited` one, for
   * which a caller is waiting.
   */
  after(ms: number, task: () => void, kind?: 'routine' | 'awaited'): () => void;
  /** Set on a test's clock, under which a late routine task does not mean that the process had stalled. */
  readonly skipsRoutines?: boolean;
}

type LogLine = (fields: object, message: string) => void;

/** The part of pino's interface that Refloat uses. */
export interface Logger {
  debug: LogLine;
  info: LogLine;
  warn: LogLine;
  error: LogLine;
  child(fields: object): Logger;
}

/** One bounded piece of outside work, such as an attempt or a read. */
export interface Call {
  readonly signal: AbortSignal;
  /** Cheaper than a listener on `signal`. Runs at once if already aborted; returns a function that unsubscribes. */
  onAbort(listener: (reason: Error) => void): () => void;
  /** Adds time under a label such as `http:erp.example`, `lookup:prices` or `step:invoice`. */
  record(label: string, ms: number): void;
  /** Records the time until the returned function is called. Unlike `record`, it shows while it lasts. */
  begin(label: string): () => void;
  /** Puts its timeout off by `ms`, for a wait that is not the far side's slowness. */
  allowMore?(ms: number): void;
  /** To ask after such a wait. False if the job has been paused meanwhile, or may be another worker's by now. */
  maySend?: (() => Promise<boolean>) | undefined;
}

/** Small durable JSON values, shared by every process on the store. */
export interface Notes {
  get<T>(key: string): Promise<T | undefined>;
  /** `undefined` deletes. */
  set(key: string, value: unknown): Promise<void>;
}
