/** What a complete read of the source showed about the keys that a flow knows. */
export interface Sweep {
  /** The keys that had not been withdrawn before. */
  known: number;
  vanished: number;
  /** The first few of those. */
  keys: string[];
  most: number;
  /** More than `most` had vanished, so none was withdrawn. */
  isHeld: boolean;
  withdrawn: number;
}

export interface Resync {
  flow: string;
  /** Records read so far, after any `split`. */
  read: number;
  /** Those that are on their way. The others are filtered, unreadable or out of date. */
  queued: number;
  /** In a flow with no `list`: keys that cannot be sent, because their payload is no longer kept. */
  pruned: number;
}

export interface ResyncOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((resync: Resync) => void) | undefined;
}
