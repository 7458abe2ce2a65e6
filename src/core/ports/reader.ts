import type { Headers } from '../body.ts';
import type { Call } from './runtime.ts';

/** Unix milliseconds, both ends included. An end that is left out is open. */
export interface Window {
  from?: number | undefined;
  to?: number | undefined;
}

export interface Page {
  /** JSON values, with integers beyond 2^53 as `bigint`. */
  records: unknown[];
  /** One per record, from a reader that has `headerNames`. */
  headers?: Headers[];
}

/** Lists the records at one end of a flow. */
export interface Reader {
  /** Gives every record in the window, or throws an error that says where it stopped. It never ends early in silence. */
  read(window: Window, call: Call): AsyncIterable<Page>;
  /** False if it ignores the window and always lists everything. */
  readonly windowed: boolean;
  /** The headers that its pages supply. */
  readonly headerNames?: readonly string[];
  /** How far back the far side keeps records. */
  readonly historyMs?: number;
  /** The subscription that should be pushing these records. */
  readonly hook?: HookControl;
  /** Tries the credentials without writing. */
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
}

export interface HookControl {
  inspect(call: Call): Promise<{ state: 'active' | 'disabled' | 'deleted'; detail: string }>;
  enable(call: Call): Promise<void>;
}

/** Looks records up by key at a destination. */
export interface Finder {
  /** The records in the answer: none means absent. It throws if it cannot tell. The engine compares their keys. */
  find(key: string, call: Call): Promise<unknown[]>;
  /** Set once it is known to answer with every record of a key, and not just the first. */
  givesAll?: boolean;
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
}

/** Fetches reference data, such as prices, for many keys at once. */
export interface LookupSource {
  /** The most keys that one `fetch` takes. */
  readonly batchSize: number;
  /** A key that is left out has no value. It throws if it cannot tell. */
  fetch(keys: readonly string[], call: Call): Promise<Map<string, unknown>>;
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
}
