import type { Text } from '../sentences/index.ts';
import type { Call } from './runtime.ts';

/** What every gauge can measure: percent used, or °C. */
export const HOST_SIGNALS = ['ram', 'cpu', 'temperature', 'disk'] as const;
export type HostSignal = (typeof HOST_SIGNALS)[number];

/** Other chips have unconnected inputs that read over 100 °C, so they count only on a host with none of these. */
export const CPU_CHIPS = ['coretemp', 'k10temp', 'zenpower', 'cpu_thermal', 'soc_thermal'];
/** A sensor that reports this or more is broken. */
export const IMPOSSIBLE_CELSIUS = 125;

export interface Reading {
  value: number;
  /** The earliest moment that it describes, on our clock. For an average, the start of its window. */
  at: number;
}

/** Reads how loaded a host is. A method throws, with the reason, where the value is missing or stale. */
export interface Gauge {
  read(signal: HostSignal, call: Call): Promise<Reading>;
  /** Evaluates PromQL. */
  query?(expression: string, call: Call): Promise<Reading>;
}

export interface Service {
  /** At the time of `find`. One that somebody paused is not running. */
  readonly isRunning: boolean;
  /** Why stopping it would do lasting harm. */
  readonly refusal?: Text | undefined;
  /** Its other names, and what goes down with it. */
  readonly alsoStops?: readonly string[];
  /** Resolves once the work is over. The caller confirms the result with `find`. */
  stop(call: Call): Promise<void>;
  start(call: Call): Promise<void>;
}

/** Stops and starts services. */
export interface Switch {
  /** Every service with that name. It throws if it cannot tell. */
  find(name: string, call: Call): Promise<Service[]>;
  close?(): Promise<void>;
}
