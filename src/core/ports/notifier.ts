import type { Call } from './runtime.ts';

export interface Alert {
  /** The same on every retry of this alert and on no other: up to 64 letters, digits, `-` and `_`. */
  id: string;
  /** The config's `name`, with which `title` starts. */
  name?: string | undefined;
  title: string;
  message: string;
  level: 'critical' | 'warning' | 'resolved';
}

/** An alert as it is sent: its title says which installation it is from. */
export function alertFrom(name: string | undefined, { id, level, title, message }: Alert): Alert {
  return name === undefined ? { id, level, title, message } : { id, level, name, title: `${name}: ${title}`, message };
}

export interface Notifier {
  /** Throws if the alert may not have arrived. `isRetry` lets it check for an earlier copy first. */
  send(alert: Alert, call: Call, isRetry: boolean): Promise<void>;
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
}
