import { Cron } from 'croner';
import { RefloatError, messageOf } from './errors.ts';
import { toWallClock } from './time-zone.ts';

/** The first tick after a moment, or undefined if there is none. */
export type NextTick = (after: number) => number | undefined;

/**
 * A pattern that names its hours runs once on the night the clocks change, even if its time is skipped or comes
 * twice. One that runs every hour keeps its rhythm straight through.
 */
export function compileCron(pattern: string, zone: string): NextTick {
  const fields = pattern.trim().split(/\s+/);
  const next = (timezone: string, after: number) => new Cron(pattern, { timezone }).nextRun(new Date(after))?.getTime();
  try {
    if (pattern.includes(':') || next(zone, 0) === undefined) throw new Error('it never runs');
  } catch (cause) {
    throw new RefloatError('invalid_cron', `"${pattern}" is not a schedule: ${messageOf(cause)}`, {
      hint: 'Write minute, hour, day, month and weekday, such as "30 2 * * *".',
    });
  }
  const isHourly = fields[0] === '@hourly' || fields[fields.length === 5 ? 1 : 2] === '*';
  if (!isHourly) {
    return (after) => {
      // Asked from inside the repeated hour, the library can answer with the first time round.
      for (let from = after; ; from += 30 * 60_000) {
        const tick = next(zone, from);
        if (tick === undefined || tick > after) return tick;
      }
    };
  }

  const offsetAt = (ms: number) => Date.parse(`${toWallClock(ms, zone)}Z`) - ms;
  return (after) => {
    const offsets = new Set([after, after + 3_600_000, next(zone, after) ?? after].map(offsetAt));
    const ticks = [...offsets].flatMap((offset) => {
      const wall = next('UTC', after + offset);
      return wall !== undefined && offsetAt(wall - offset) === offset ? wall - offset : [];
    });
    return ticks.length > 0 ? Math.min(...ticks) : next(zone, after);
  };
}
