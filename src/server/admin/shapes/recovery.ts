import { z } from 'zod';
import { FATES } from '../../../recovery/gaps/fate.ts';
import { CAUSES } from '../../../recovery/gaps/outages.ts';
import type { ComparedFiles } from '../../../recovery/reconcile/files.ts';
import type * as Recovery from '../../../recovery/types.ts';
import { CLASSES, DIFFERENCE_KINDS } from '../../../recovery/types.ts';
import type { FlowWork, Task } from '../tasks.ts';
import {
  type Fields,
  each,
  idempotency,
  instant,
  problem,
  shape,
  stretch,
  text,
  texts,
  truth,
  whole,
} from './common.ts';

const ENDS = ['source', 'destination'] as const;

const stop = shape<Recovery.Stop>(each(['code', 'reason', 'advice'], text), 'Stop');

const replay = shape<Recovery.Replay>(
  {
    ...each(['flow', 'who'], text),
    ...each(['startedAt', 'updatedAt'], instant),
    state: z.enum(['running', 'finished', 'stopped']),
    stage: z.enum(['checking', 'canary', 'batches']),
    stop: stop.nullable(),
    ...each(['total', 'delivered', 'alreadyThere', 'failed', 'inDoubt', 'queued', 'remaining'], whole),
    ...each(['discarded', 'filtered'], whole.optional()),
    canary: z.strictObject({ keys: texts, isVerified: truth }).nullable(),
    failures: z.array(z.strictObject({ id: whole, key: text, reason: text })),
  },
  'Replay',
);

export const replayPlan = shape<Recovery.ReplayPlan>({
  flow: text,
  ...each(['total', 'canary', 'last', 'toCheck', 'inDoubt'], whole),
  ...each(['canVerify', 'continues'], truth),
  heldBy: texts,
});

const comparisonFields: Fields<Recovery.Comparison> = {
  complete: truth,
  problem: z.strictObject({ message: text, hint: text.nullable() }).nullable(),
  counts: shape(each(CLASSES, whole)),
  ...each(['undecided', 'unexplained'], whole),
  read: shape(each(ENDS, whole)),
  totals: z
    .strictObject({ ...each(['field', ...ENDS, 'difference'], text), checkedAgainst: z.literal('mapping').optional() })
    .nullable(),
};

export const differenceFields: Fields<Recovery.Difference> = {
  kind: z.enum(DIFFERENCE_KINDS),
  ...each(['key', 'detail'], text),
  records: shape(each(ENDS, whole)),
  fields: z.array(z.strictObject({ ...each(['field', ...ENDS], text), sent: text.optional() })).optional(),
  explanation: shape<Recovery.Explanation>({ who: text, reason: text, at: instant }).optional(),
};
export const difference = shape<Recovery.Difference>(differenceFields, 'Difference');

export const comparedFiles = shape<ComparedFiles>({ ...comparisonFields, differences: z.array(difference) });

export const run = shape<Recovery.Run>(
  {
    ...each(['id', 'flow', 'who'], text),
    ...each(['startedAt', 'endedAt'], instant),
    window: stretch.partial(),
    ...comparisonFields,
    ...each(['verified', 'sourceListed', 'isDryRun'], truth),
    explained: z.partialRecord(z.enum(DIFFERENCE_KINDS), whole).optional(),
    filed: whole,
    inFlight: stretch.nullable(),
  },
  'Run',
);

const gap = shape<Recovery.Gap>({
  ...stretch.shape,
  cause: z.enum(CAUSES),
  requests: whole.nullable(),
  verdict: z.enum(FATES),
  flows: texts,
  retriesUntil: instant.nullable(),
  summary: text,
});

export const losses = shape<Recovery.Losses>({
  window: stretch,
  sources: z.array(
    shape<Recovery.SourceLosses>({
      source: text,
      flows: texts,
      toRecover: texts,
      stored: whole,
      summary: text,
      verdict: z.enum(['stored', ...FATES]),
      gaps: z.array(gap),
    }),
  ),
});

const step = shape<Recovery.IncidentStep>({
  number: whole,
  title: text,
  at: instant.nullable(),
  summary: text,
  state: z.enum(['todo', 'running', 'done', 'stopped']),
});

export const incident = shape<Recovery.Incident>(
  {
    ...each(['id', 'flow', 'owner'], text),
    state: z.enum(['open', 'closed', 'abandoned']),
    ...each(['closed', 'followsRestore'], truth),
    deliveredBefore: whole.optional(),
    openedAt: instant,
    endedAt: instant.nullable(),
    window: stretch,
    idempotency,
    steps: z.array(step),
    stop: stop.nullable(),
    replay: replay.nullable(),
    ...each(['before', 'after'], run.nullable()),
    log: z.array(z.strictObject({ at: instant, who: text, text })),
  },
  'Incident',
);

export const proposal = shape<Recovery.Proposal>({
  flow: text,
  owner: text.nullable(),
  idempotency,
  window: stretch.nullable(),
  evidence: texts,
  hook: z.strictObject({ state: z.enum(['disabled', 'deleted']), detail: text }).nullable(),
  open: incident.nullable(),
});

const reading = shape<Recovery.ReconcileProgress>({
  stage: z.enum([...ENDS, 'comparing', 'filing']),
  records: whole,
});

const taskOf = <Result, Progress>(result: z.ZodType<Result>, progress: z.ZodType<Progress | null>) =>
  shape<Task<Result, Progress>>({
    state: z.enum(['running', 'finished', 'failed']),
    who: text,
    startedAt: instant,
    progress,
    result: result.nullable(),
    error: problem.nullable(),
  });

export const reconcileTask = taskOf(run, reading.nullable());
export const replayTask = taskOf<Recovery.Replay, never>(replay, z.null());
export const recoverTask = taskOf(incident, reading.nullable());

export const flowWork = shape<FlowWork>({
  isBusy: truth,
  lastReplay: replay.nullable(),
  reconcile: reconcileTask.nullable(),
  replay: replayTask.nullable(),
  recover: recoverTask.nullable(),
});
