import type { Mistake } from '../core/errors.ts';
import { HOST_SIGNALS } from '../core/ports/host.ts';
import { readText } from '../core/schema.ts';
import { suggest } from '../core/suggest.ts';

export type Direction = 'above' | 'below';

export interface Limits {
  /** The side of each threshold on which the trouble lies. */
  direction: Direction;
  threshold: number;
  /** Past this, tier 2 may be stopped too. */
  emergency: number | undefined;
  /** Past this, the operator's own command follows the chain. */
  lastStep: number | undefined;
  /** The signal is calm once it is back beyond this. */
  restore: number;
}

const THRESHOLDS = new Map(Object.entries({ ram: 90, cpu: 95, temperature: 85, disk: 95 }));
const RAM_EMERGENCY = 97;
const SECTIONS = ['thresholds', 'emergency_thresholds', 'last_step_thresholds', 'restore_thresholds'] as const;

type Section = (typeof SECTIONS)[number];
type Level = { value: number | undefined; direction?: Direction | undefined };
type Written = Record<Section, Record<string, Level>> & { queries: Record<string, string> };

/** One that is `off` has no value. */
export const level = readText((text): Level | undefined => {
  if (text === 'off') return { value: undefined };
  const [, direction, number] = /^(?:(above|below) +)?(\d{1,12}(?:\.\d{1,3})?) ?(?:%|°C)?$/.exec(text) ?? [];
  return number === undefined ? undefined : { value: Number(number), direction: direction as Level['direction'] };
}, 'Write a number such as 90 or 87.5, a lower limit such as "below 40", or off.');

export const opposite = (direction: Direction): Direction => (direction === 'above' ? 'below' : 'above');

/** Whether `value` is on that side of `limit`. Nothing is past a limit that is not set. */
export function isBeyond(value: number, direction: Direction, limit: number | undefined): boolean {
  return limit !== undefined && (direction === 'above' ? value > limit : value < limit);
}

function directionOf(signal: string, written: Written): Direction {
  if (THRESHOLDS.has(signal)) return 'above';
  // A query of any name, `battery` too, rises into trouble unless its threshold says otherwise.
  return Object.hasOwn(written.queries, signal) ? (written.thresholds[signal]?.direction ?? 'above') : 'below';
}

/** In whole thousandths, as the watchdog reckons. */
function usualRestore(signal: string, direction: Direction, threshold: number): number {
  const from = Math.round(threshold * 1000);
  if (direction === 'above') return Math.max(from - 10_000, Math.floor((from * 4) / 5)) / 1000;
  const halfwayToFull = signal === 'battery' && threshold < 100 ? Math.floor((from + 100_000) / 2) : Infinity;
  return Math.min(from + 10_000, Math.floor((from * 5) / 4), halfwayToFull) / 1000;
}

function limitsOfSignal(signal: string, written: Written, mistakes: Mistake[]): Limits | undefined {
  const direction = directionOf(signal, written);
  const isBuiltIn = THRESHOLDS.has(signal) || !Object.hasOwn(written.queries, signal);
  const refuse = (section: Section | 'queries', message: string) => mistakes.push({ path: [section, signal], message });

  function valueIn(section: Section, usual?: number): number | undefined {
    if (!Object.hasOwn(written[section], signal)) return usual;
    const { value, direction: said } = written[section][signal] as Level;
    const meant = section === 'restore_thresholds' ? opposite(direction) : direction;
    if (said && said !== meant) refuse(section, `This can only be "${meant} ${value}".`);
    if (isBuiltIn && value && value < 1) refuse(section, `${value} looks like a fraction. Write percent, such as 90.`);
    if (isBuiltIn && direction === 'below' && value && value >= 100) refuse(section, 'Write a charge under 100.');
    return value;
  }

  const threshold = valueIn('thresholds', THRESHOLDS.get(signal));
  const emergency = valueIn('emergency_thresholds');
  const lastStep = valueIn('last_step_thresholds');
  const restore = valueIn('restore_thresholds');
  if (threshold === undefined) {
    const section = (['queries', ...SECTIONS] as const).find((each) => Object.hasOwn(written[each], signal));
    if (section && !Object.hasOwn(written.thresholds, signal)) refuse(section, 'This signal has no threshold.');
    return undefined;
  }

  const calmSide = opposite(direction);
  const tooMild = `This is ${calmSide} the threshold, ${threshold}.`;
  if (isBeyond(threshold, direction, emergency)) refuse('emergency_thresholds', tooMild);
  if (isBeyond(threshold, direction, lastStep)) refuse('last_step_thresholds', tooMild);
  if (restore !== undefined && !isBeyond(restore, calmSide, threshold)) {
    refuse('restore_thresholds', `This must be ${calmSide} the threshold, ${threshold}.`);
  }
  return {
    direction,
    threshold,
    emergency: signal === 'ram' && !written.emergency_thresholds.ram ? RAM_EMERGENCY : emergency,
    lastStep,
    restore: restore ?? usualRestore(signal, direction, threshold),
  };
}

/** By signal. One that is `off` is absent. */
export function limitsOf(written: Written, mistakes: Mistake[]): Map<string, Limits> {
  const signals = [...new Set([...HOST_SIGNALS, ...Object.keys(written.queries)])];
  for (const section of SECTIONS) {
    for (const name of Object.keys(written[section]).filter((each) => !signals.includes(each))) {
      mistakes.push({ path: [section, name], message: 'There is no such signal.', hint: suggest(name, signals) });
    }
  }
  const limits = new Map<string, Limits>();
  for (const signal of signals) {
    const found = limitsOfSignal(signal, written, mistakes);
    if (found) limits.set(signal, found);
  }
  return limits;
}
