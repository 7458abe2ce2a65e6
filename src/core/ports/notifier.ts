import type { Call } from './runtime.ts';

export interface Alert {
  /** The same on every retry of this alert and on no other: up to 64 letters, digits, `-` and `_`. */
  id: string;
  title: string;
  message: string;
  level: 'critical' | 'warning' | 'resolved';
}

export interface Notifier {
  /** Throws if the alert may not have arrived. `isRetry` lets it check for an earlier copy first. */
  send(alert: Alert, call: Call, isRetry: boolean): Promise<void>;
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
}
