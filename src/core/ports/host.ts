import type { Text } from '../sentences/index.ts';
import type { Call } from './runtime.ts';

/** What every gauge can measure: percent used, °C, or percent of charge left. */
export const HOST_SIGNALS = ['ram', 'cpu', 'temperature', 'disk', 'battery'] as const;
export type HostSignal = (typeof HOST_SIGNALS)[number];

/** Other chips have unconnected inputs that read over 100 °C, so they count only on a host with none of these. */
export const CPU_CHIPS = ['coretemp', 'k10temp', 'zenpower', 'cpu_thermal', 'soc_thermal'];
/** A sensor that reports this or more is broken. */
export const IMPOSSIBLE_CELSIUS = 125;

/** What Linux says of a battery that is not carrying the host. */
export const ON_MAINS = ['Charging', 'Full', 'Not charging'];

export interface Reading {
  value: number;
  /** The earliest moment that it describes, on our clock. For an average, the start of its window. */
  at: number;
  isAverage?: boolean | undefined;
  /** A battery that is not carrying the host. */
  isOnMains?: boolean | undefined;
}

/** What makes a reading older than the moment at which it is taken. */
export interface Sampling {
  /** Between samples. Undefined if that could not be seen. */
  everyMs: number | undefined;
  /** From when a sample is taken until it can be read. */
  delayMs: number;
  /** What an average covers. */
  windowMs: number;
}

/** Reads how loaded a host is. A method throws, with the reason, where the value is missing or stale. */
export interface Gauge {
  read(signal: HostSignal, call: Call): Promise<Reading>;
  /** Evaluates PromQL. */
  query?(expression: string, call: Call): Promise<Reading>;
  /** For a gauge that reads stored samples: how those of a signal, or of a query, are arriving. */
  sampling?(of: { signal: HostSignal } | { expression: string }, call: Call): Promise<Sampling>;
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
