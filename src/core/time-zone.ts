import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';
import { DAY, HOUR, MINUTE, SECOND } from './units.ts';

/** Clocks change on a quarter of an hour, and asking a zone for its offset is slow. */
export const STEP_MS = 15 * MINUTE;
const MOST_REMEMBERED = 100_000;
const remembered = new Map<string, Map<number, number>>();
const dayTexts = new Map<number, string>();
const PADDED = Array.from({ length: 1000 }, (_, number) => String(number).padStart(3, '0'));

let luxon: typeof Luxon | undefined;

function zoneNamed(name: string): Luxon.Zone {
  luxon ??= createRequire(import.meta.url)('luxon') as typeof Luxon;
  return luxon.IANAZone.create(name);
}

export function isTimeZone(name: string): boolean {
  return name === 'UTC' || zoneNamed(name).isValid;
}

/** How far the zone's clocks are ahead of UTC at an instant, in milliseconds. */
export function offsetAt(instant: number, zone: string): number {
  if (zone === 'UTC') return 0;
  let offsets = remembered.get(zone);
  if (!offsets || offsets.size > MOST_REMEMBERED) remembered.set(zone, (offsets = new Map<number, number>()));
  const step = Math.floor(instant / STEP_MS);
  let offset = offsets.get(step);
  if (offset === undefined) offsets.set(step, (offset = Math.round(zoneNamed(zone).offset(step * STEP_MS) * MINUTE)));
  return offset;
}

/**
 * When the zone's clocks show `wall` (a reading counted as if it were UTC), earliest first.
 * That is never in the hour that spring skips, and twice in the hour that autumn repeats.
 */
export function instantsShowing(wall: number, zone: string): number[] {
  const before = offsetAt(wall - DAY, zone);
  const after = offsetAt(wall + DAY, zone);
  if (before === after) return [wall - before];
  return [wall - before, wall - after].filter((instant) => instant + offsetAt(instant, zone) === wall);
}

/** The first instant at which the zone's clocks show `wall`, or would have if they had not jumped. */
export function fromWallClock(wall: number, zone: string): number {
  return instantsShowing(wall, zone)[0] ?? wall - offsetAt(wall - DAY, zone);
}

/** What the zone's clocks show at an instant, as `2027-01-02T22:00:00.000`. */
export function toWallClock(instant: number, zone: string): string {
  // Put together here because `toISOString` alone would take longer than parsing the record.
  const wall = Math.floor(instant) + offsetAt(instant, zone);
  const day = Math.floor(wall / DAY);
  if (dayTexts.size > MOST_REMEMBERED) dayTexts.clear();
  let date = dayTexts.get(day);
  if (date === undefined) dayTexts.set(day, (date = new Date(day * DAY).toISOString().slice(0, -13)));
  const ms = wall - day * DAY;
  const part = (unit: number) => PADDED[Math.floor(ms / unit) % 60]?.slice(1);
  return `${date}${part(HOUR)}:${part(MINUTE)}:${part(SECOND)}.${PADDED[ms % SECOND]}`;
}

/** The zone's offset at an instant, as `+01:00`. */
export function offsetText(instant: number, zone: string): string {
  return writeOffset(offsetAt(instant, zone));
}

/** `+01:00`, with seconds if it has any. */
export function writeOffset(offsetMs: number): string {
  const time = new Date(Math.abs(offsetMs)).toISOString().slice(11, offsetMs % MINUTE === 0 ? 16 : 19);
  return `${offsetMs < 0 ? '-' : '+'}${time}`;
}
