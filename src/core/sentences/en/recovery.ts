import { DOCUMENTS } from './recovery/documents.ts';
import { FLOW_REPORT } from './recovery/flow-report.ts';
import { INCIDENTS } from './recovery/incidents.ts';
import { RECONCILING } from './recovery/reconciling.ts';
import { REPLAY } from './recovery/replay.ts';
import { SOURCES } from './recovery/sources.ts';

export const RECOVERY = { ...DOCUMENTS, ...FLOW_REPORT, ...INCIDENTS, ...RECONCILING, ...REPLAY, ...SOURCES };
