import type { z } from 'zod';
import type { Apis } from './api.ts';
import type { Destination, Idempotency } from './destination.ts';
import type { Gauge, Switch } from './host.ts';
import type { HttpClient } from './http.ts';
import type { Notifier } from './notifier.ts';
import type { Finder, LookupSource, Reader } from './reader.ts';
import type { Clock, Logger, Notes } from './runtime.ts';
import type { Sender } from './sender.ts';

export interface ConnectorContext {
  /** Whether a flow waits for this destination's jobs, so that a success should carry its `result`. */
  keepsResults?: (() => boolean) | undefined;
  /** The source, destination or look-up that this serves. */
  name: string;
  /** Relative paths start here. */
  baseDir: string;
  /** The config's zone, for times that name none. */
  timezone?: string | undefined;
  http: HttpClient;
  clock: Clock;
  log: Logger;
  /** Private to this source or destination. */
  notes: Notes;
  /** The limit for one request of a long read. */
  timeoutMs: number;
  /** As the user declared it for this destination. */
  idempotency?: Idempotency | undefined;
  /** The user set `callback` on this destination, so a 2xx means accepted, not done. */
  callback?: boolean | undefined;
  /** The fields of a listed record that make its key, where they can be told. Not known yet during `create`. */
  keyFields?: (() => readonly string[]) | undefined;
  /** The config's `apis`. Absent where there is no store, as in the guard. */
  apis?: Apis | undefined;
  /** Where a source's sender reaches it. Not known yet during `create`. */
  hookUrl?: (() => string) | undefined;
  /** Keeps a credential obtained at run time out of logs and stored attempts. */
  conceal(secret: string): void;
}

export interface Roles {
  sender: Sender;
  destination: Destination;
  reader: Reader;
  finder: Finder;
  lookup: LookupSource;
  notifier: Notifier;
  gauge: Gauge;
  switch: Switch;
}

/** One thing that a connector can be. `create` opens no connection: `check` runs it offline. */
export interface Role<Made, Schema extends z.ZodType = z.ZodType> {
  options: Schema;
  create(options: z.output<Schema>, context: ConnectorContext): Made | Promise<Made>;
}

/** An outside system. Each role is loaded when it is first used. */
export type Connector = { [Name in keyof Roles]?: () => Promise<Role<Roles[Name]>> };

/** Infers the type of `options` for `create`. */
export function role<Made, Schema extends z.ZodType>(definition: Role<Made, Schema>): Role<Made, Schema> {
  return definition;
}
