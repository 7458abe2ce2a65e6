import { DAY } from './units.ts';

const QUOTED = /"(?:[^"\\]|\\.)*(?:"|\\?$)/g;
const NAME = /^\s*([\w!#$%&'*+.^`|~-]{1,64})\s*(?:;|$)/;
const DURATION = /;\s*dur\s*=\s*([^;]*)/i;
const NUMBER = /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/**
 * The metrics of a `Server-Timing` header that have a believable duration, in milliseconds.
 *
 * @example parseServerTiming('db;dur=53, cache;desc="hit"') // [['db', 53]]
 */
export function parseServerTiming(header: string): [name: string, ms: number][] {
  // A description may hold commas and semicolons; a duration may be quoted too.
  const unquoted = header.replace(QUOTED, (text) => (NUMBER.test(text.slice(1, -1)) ? text.slice(1, -1) : ''));
  const timings: [string, number][] = [];
  for (const metric of unquoted.split(',')) {
    const name = NAME.exec(metric)?.[1];
    const duration = DURATION.exec(metric)?.[1]?.trim() ?? '';
    if (name && NUMBER.test(duration) && Number(duration) <= DAY) timings.push([name, Number(duration)]);
  }
  return timings;
}
