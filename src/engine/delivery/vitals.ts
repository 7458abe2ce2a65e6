import { performance } from 'node:perf_hooks';

/** How hard this process has worked since it was last asked. It sets no timer, so an idle process stays idle. */
export class Vitals {
  #cpu = process.cpuUsage();
  #at = performance.now();
  #loopDelayMs = 0;

  /** Told how late a timer fired. */
  noteDelay(ms: number): void {
    this.#loopDelayMs = Math.max(this.#loopDelayMs, ms);
  }

  read(): { cpu: number; loopDelayMs: number } {
    const { user, system } = process.cpuUsage(this.#cpu);
    const wallMs = Math.max(100, performance.now() - this.#at);
    const vitals = { cpu: Math.round((user + system) / 10 / wallMs) / 100, loopDelayMs: Math.round(this.#loopDelayMs) };
    this.#cpu = process.cpuUsage();
    this.#at = performance.now();
    this.#loopDelayMs = 0;
    return vitals;
  }
}
