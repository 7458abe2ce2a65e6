import type { Tx } from '../tx.ts';

/** One long transaction on a connection of its own, free of the time limits of the store's operations. */
export interface Session {
  readonly tx: Tx;
  /** The highest job id that has been handed out. */
  lastId(): Promise<number>;
  /** Makes copied rows the store's own: indexes their keys, and lets new job ids begin after `lastId`. */
  adopt(lastId: number): Promise<void>;
  commit(): Promise<void>;
  /** Undoes whatever was not committed. */
  close(): Promise<void>;
}

export type Access = 'read' | 'write';
