import { RefloatError } from '../../core/errors.ts';
import { inWords, type Text } from '../../core/sentences/index.ts';
import { parseDuration } from '../../core/units.ts';

/** The job's data is wrong, so it becomes a dead letter without further attempts. */
export class PermanentError extends Error {
  override name = 'PermanentError';
}

/**
 * Nothing was done, and the far side wants a pause. Like a 429, it slows the whole destination.
 *
 * @example throw new RetryAfterError('30s', 'The ERP is rate limiting');
 */
export class RetryAfterError extends Error {
  override name = 'RetryAfterError';
  readonly waitMs: number;

  constructor(wait: string | Date, message = 'The handler asked to retry later') {
    super(message);
    const waitMs = wait instanceof Date ? wait.getTime() - Date.now() : parseDuration(String(wait));
    if (waitMs === undefined || Number.isNaN(waitMs)) {
      throw new RefloatError('invalid_duration', `"${String(wait)}" is not a wait.`, {
        hint: 'Write it like 30s, or give a Date.',
      });
    }
    this.waitMs = waitMs;
  }
}

/** A step was cut off, and nothing can tell whether it took effect. */
export class StepInDoubtError extends Error {
  override name = 'StepInDoubtError';
  readonly step: string;
  /** For `textOf`. */
  readonly texts: { message: Text };

  constructor(step: string, message: Text) {
    super(inWords(message));
    this.step = step;
    this.texts = { message };
  }
}
