import { add } from './ops/add.js';
import { callback } from './ops/callback.js';
import { exchange, settlePlain } from './ops/exchange.js';
import { gates, peek, probeNow } from './ops/gates.js';
import { expireHeld, hold, holds, lift, passBacklog } from './ops/holds.js';
import { cancel, closeLetters, editLetter, readmit, resync, revive } from './ops/letters.js';
import { pruneKeys, prunePayloads } from './ops/prune.js';
import { deleteRecords, getRecords, listRecords, putRecords, swapRecord, takeLease } from './ops/records.js';
import {
  countJobs,
  endedAsFound,
  groupLetters,
  jobsById,
  jobsByKey,
  letterKinds,
  listActions,
  listJobs,
  payloads,
  showJob,
} from './ops/search.js';
import { blockedGroups, countRunning, snapshot } from './ops/snapshot.js';
import { beginSteps, endSteps, steps } from './ops/steps.js';
import { dropOldest, spareBytes } from './ops/streams.js';
import { count, foldTallies, series, totals } from './ops/tallies.js';
import { UPKEEP_SCANS, UPKEEP_WRITES } from './ops/upkeep.js';
import { join, renew, retire, workers } from './ops/workers.js';
import type { Tx } from './tx.js';

// Each operation is one atomic step, written once for both databases.

const WRITES = {
  ...{ add, exchange, settlePlain, callback, beginSteps, endSteps },
  ...{ join, renew, retire },
  ...{ hold, lift, passBacklog, probeNow, expireHeld },
  ...{ revive, readmit, resync, closeLetters, editLetter, cancel },
  ...{ putRecords, swapRecord, deleteRecords, takeLease },
  ...{ count, foldTallies, prunePayloads, pruneKeys, dropOldest },
  ...UPKEEP_WRITES,
};

const READS = {
  now: (tx: Tx) => Promise.resolve(tx.now),
  ...{ peek, gates, holds, workers, countRunning, totals, steps, spareBytes },
  ...{ getRecords, listRecords, jobsById, jobsByKey, payloads, showJob, endedAsFound },
};

/** Reads whose time grows with the store. They run apart, so that they never hold up intake. */
const SCANS = {
  snapshot,
  series,
  listJobs,
  countJobs,
  groupLetters,
  letterKinds,
  listActions,
  blockedGroups,
  ...UPKEEP_SCANS,
};

export const OPERATIONS = { ...WRITES, ...READS, ...SCANS };

export type OperationName = keyof typeof OPERATIONS;
export type OperationKind = 'write' | 'read' | 'scan';

export function kindOf(name: OperationName): OperationKind {
  return name in WRITES ? 'write' : name in READS ? 'read' : 'scan';
}

export interface Request {
  name: OperationName;
  args: unknown[];
}

export function perform(tx: Tx, { name, args }: Request): Promise<unknown> {
  return (OPERATIONS[name] as (tx: Tx, ...args: unknown[]) => Promise<unknown>)(tx, ...args);
}
