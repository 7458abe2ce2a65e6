import { add } from './ops/add.ts';
import { callback } from './ops/callback.ts';
import { swapRecordAs } from './ops/deeds.ts';
import {
  closeDifferences,
  countOpenDifferences,
  getOpenDifferences,
  listOpenDifferences,
  markUnread,
  openDifferences,
} from './ops/differences.ts';
import { editLetter } from './ops/edit.ts';
import { exchange, settlePlain } from './ops/exchange.ts';
import { gates, pauseGate, peek, probeNow, reserveAtApi, reserveRequest } from './ops/gates.ts';
import { closingActions, listHistory } from './ops/history.ts';
import { countRunning, doubtBacklog, expireHeld, hold, holdBack, holds, lift, passBacklog } from './ops/holds.ts';
import { lastSent, ledgerById, ledgerByKey, notePresent, wasEverSeen } from './ops/ledger.ts';
import { cancel, closeLetters, readmit, resync } from './ops/letters.ts';
import { hasWaits, linkStates, sweepWaits, waitsOf } from './ops/links.ts';
import { payloadPages } from './ops/pages.ts';
import { countEnds, failedJobs } from './ops/period.ts';
import { pruneKeys, prunePayloads } from './ops/prune.ts';
import {
  copyRecord,
  deleteRecords,
  getRecords,
  listRecords,
  putRecords,
  swapRecord,
  takeLease,
} from './ops/records.ts';
import { hasBareKeys, keyedJobs, rekey, seatMoved } from './ops/rekey.ts';
import { countReplayed, putBack, revive } from './ops/revive.ts';
import {
  countJobs,
  endedAsFound,
  groupLetters,
  letterKinds,
  listActions,
  listJobs,
  payloads,
  showJob,
} from './ops/search.ts';
import { newestElsewhere } from './ops/shared-keys.ts';
import { idsOfKeys, jobsById, jobsByKey } from './ops/summaries.ts';
import { resend, states } from './ops/states.ts';
import { blockedGroups, snapshot } from './ops/snapshot.ts';
import { beginSteps, endSteps, steps } from './ops/steps.ts';
import { dropOldest, spareBytes } from './ops/streams.ts';
import { count, foldTallies, series, totals } from './ops/tallies.ts';
import { UPKEEP_SCANS, UPKEEP_WRITES } from './ops/upkeep.ts';
import { join, renew, retire, workers } from './ops/workers.ts';
import type { Tx } from './tx.ts';

// Each operation is one atomic step, written once for both databases.

const WRITES = {
  add,
  exchange,
  settlePlain,
  callback,
  beginSteps,
  endSteps,
  join,
  renew,
  retire,
  hold,
  lift,
  passBacklog,
  probeNow,
  expireHeld,
  holdBack,
  reserveRequest,
  reserveAtApi,
  pauseGate,
  revive,
  putBack,
  notePresent,
  openDifferences,
  closeDifferences,
  markUnread,
  rekey,
  seatMoved,
  readmit,
  resync,
  resend,
  closeLetters,
  editLetter,
  cancel,
  putRecords,
  swapRecord,
  swapRecordAs,
  copyRecord,
  sweepWaits,
  doubtBacklog,
  deleteRecords,
  takeLease,
  count,
  foldTallies,
  prunePayloads,
  pruneKeys,
  dropOldest,
  ...UPKEEP_WRITES,
};

const READS = {
  now: (tx: Tx) => Promise.resolve(tx.now),
  peek,
  gates,
  holds,
  workers,
  countRunning,
  totals,
  steps,
  spareBytes,
  getRecords,
  listRecords,
  jobsById,
  jobsByKey,
  idsOfKeys,
  payloads,
  payloadPages,
  showJob,
  endedAsFound,
  countReplayed,
  linkStates,
  hasWaits,
  hasBareKeys,
  waitsOf,
  ledgerById,
  ledgerByKey,
  lastSent,
  newestElsewhere,
  getOpenDifferences,
  listOpenDifferences,
  keyedJobs,
  closingActions,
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
  listHistory,
  blockedGroups,
  countOpenDifferences,
  wasEverSeen,
  countEnds,
  failedJobs,
  states,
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
