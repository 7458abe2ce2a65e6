import type { Idempotency } from '../../core/ports/destination.ts';
import type { Window } from '../../core/ports/reader.ts';
import type { Language, Text } from '../../core/sentences/index.ts';
import type { ReconcileProgress, Run } from '../reconcile/types.ts';
import type { Delivering, Replay, Stop } from '../replay/types.ts';

export const STEPS = ['hold', 'window', 'idempotency', 'reconcile', 'replay', 'count'] as const;

export interface IncidentStep {
  number: number;
  title: Text;
  state: 'todo' | 'running' | 'done' | 'stopped';
  at: number | null;
  summary: Text;
}

export interface Incident {
  id: string;
  flow: string;
  owner: string;
  state: 'open' | 'closed' | 'abandoned';
  closed: boolean;
  openedAt: number;
  endedAt: number | null;
  window: { from: number; to: number };
  idempotency: Idempotency;
  steps: IncidentStep[];
  /** Why it is waiting for a person. */
  stop: Stop | null;
  /** The first complete comparison, and the latest. */
  before: Run | null;
  after: Run | null;
  replay: Replay | null;
  /** What people did and what happened, oldest first. */
  log: { at: number; who: string; text: Text }[];
  /** It took over from the hold of a restore. */
  followsRestore: boolean;
  /** How many jobs the flow had delivered when it was held. */
  deliveredBefore?: number | undefined;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    incident: Incident;
  }
}

export interface AsSeen {
  /** The id of the open incident that the person saw, or null if they saw none. If that has changed, nothing is done. */
  incident?: string | null | undefined;
}

export interface RecoverOptions extends Delivering, Window, AsSeen {
  /** The person who answers for it. The flow's owner unless set. */
  owner?: string | undefined;
  /** Where the destination cannot be read: what a person counted there. */
  checked?: string | undefined;
  /** Turns the source's webhook on again if its sender has disabled it. */
  enableHook?: boolean | undefined;
  onProgress?: ((incident: Incident, reading?: ReconcileProgress) => void) | undefined;
}

/** What `recover` would start from. */
export interface Proposal {
  flow: string;
  owner: string | null;
  idempotency: Idempotency;
  /** Null where no trouble is on record. */
  window: { from: number; to: number } | null;
  evidence: Text[];
  hook: { state: 'disabled' | 'deleted'; detail: string } | null;
  /** The incident that it would carry on. */
  open: Incident | null;
}

export interface ReportOptions {
  format: 'markdown' | 'html';
  language: Language;
  /** Unless set, the page follows the reader's system. */
  theme?: 'light' | 'dark' | undefined;
}
