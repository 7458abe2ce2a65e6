import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The build under test. */
export const DIST = process.env.REFLOAT_DIST ?? join(import.meta.dirname, '../../dist');
export const CLI = join(DIST, 'cli/main.js');

/** Flags for the contestant's Node, such as `--cpu-prof`. */
export const NODE_FLAGS = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];

/** The most memory that a process has held, in MB. Linux only. */
export function peakMemory(pid) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}
