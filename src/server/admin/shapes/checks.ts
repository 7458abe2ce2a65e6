import { z } from 'zod';
import type { EquivalenceAudit, RowDifference } from '../../../doctor/audit/equivalence.ts';
import type { QueryAudit } from '../../../doctor/audit/query.ts';
import type { Connection } from '../../../doctor/index.ts';
import type { ConfigCheck } from '../../context.ts';
import { amount, each, findingFields, findings, shape, text, texts, truth, whole } from './common.ts';

const ROW_KINDS = ['onlyOriginal', 'onlyRewrite', 'different'] as const;

export const configCheck = shape<ConfigCheck>({
  config: text,
  ok: truth,
  relays: texts,
  findings,
  flows: z.array(z.strictObject({ name: text, from: text.nullable(), to: text, idempotency: text })),
  warnings: z.array(
    shape<ConfigCheck['warnings'][number]>({ ...findingFields, path: z.array(z.union([text, whole])), at: text }),
  ),
  connections: z.array(
    shape<Connection>({ name: text, ok: truth, skipped: truth.exactOptional(), problem: text.exactOptional() }),
  ),
});

export const queryAudit = shape<QueryAudit>({
  database: text,
  keys: shape(each(['sampled', 'timed', 'empty'], whole)),
  ms: z.strictObject(each(['p50', 'p95', 'max'], amount)).nullable(),
  scans: z.array(
    shape<QueryAudit['scans'][number]>({
      table: text,
      isFull: truth,
      index: text.optional(),
      rows: amount.optional(),
      hasKey: truth.optional(),
    }),
  ),
  problems: z.array(
    shape<QueryAudit['problems'][number]>({
      code: z.enum(['filter-not-pushed', 'full-scan', 'slow', 'timed-out']),
      ...each(['evidence', 'advice'], text),
    }),
  ),
});

export const equivalenceAudit = shape<EquivalenceAudit>({
  database: text,
  equivalent: truth,
  keys: whole.nullable(),
  columns: shape(each(['onlyOriginal', 'onlyRewrite'], texts)),
  counts: shape(each(['same', ...ROW_KINDS], whole)),
  examples: z.array(
    shape<RowDifference>({
      kind: z.enum(ROW_KINDS),
      row: texts,
      fields: z.array(z.strictObject(each(['field', 'original', 'rewrite'], text))),
    }),
  ),
  ms: shape(each(['original', 'rewrite'], amount)),
});
