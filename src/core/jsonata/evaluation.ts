const MOST_MS = 2000;
const STEPS_PER_LOOK = 256;

/** The processor time that this thread has used. Unlike the wall clock, it stands still while others run. */
function workedMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

export class TooSlow extends Error {
  constructor() {
    super(`Timeout after ${MOST_MS / 1000} seconds of processor time`);
  }
}

/** One run of an expression. Even one without recursion can take hours, with a list inside a list's filter. */
export class Evaluation {
  readonly root: unknown;
  #steps = 0;
  #startedAt: number | undefined;
  #timestamp: Date | undefined;

  constructor(root?: unknown) {
    this.root = root;
  }

  /** For `$now`, which is the same all through an evaluation. */
  get timestamp(): Date {
    return (this.#timestamp ??= new Date());
  }

  /** Throws once the time is used up. */
  countStep(): void {
    if (++this.#steps % STEPS_PER_LOOK !== 0) return;
    const worked = workedMs();
    if (worked - (this.#startedAt ??= worked) <= MOST_MS) return;
    // So that the library's other branches stop at their next step.
    this.#steps--;
    throw new TooSlow();
  }
}
