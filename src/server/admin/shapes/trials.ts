import { z } from 'zod';
import { JOB_STATES } from '../../../core/job.ts';
import { type Refusal, REFUSAL_KINDS } from '../../../engine/intake/refusals.ts';
import type { DraftMistake } from '../../../trial/draft/index.ts';
import type { EventField } from '../../../trial/fields.ts';
import { CHANGES, type ComparedJob, type HistoryTrial } from '../../../trial/history/types.ts';
import type { Handed, Inbox, InboxEvent } from '../../../trial/inbox.ts';
import {
  DRAFT_SETTINGS,
  type ErrorPlace,
  type ShownRequest,
  type Trial,
  type TrialItem,
  type Tried,
} from '../../../trial/types.ts';
import type { Bench, DraftPreview } from '../../../trial/workbench.ts';
import { byName, each, type Fields, instant, shape, text, texts, truth, whole } from './common.ts';

const request = shape<ShownRequest>(
  { ...each(['method', 'url'], text.nullable()), headers: byName(text), body: text },
  'Request',
);
const errorPlace = shape<ErrorPlace>({ setting: text, expression: text, position: whole.nullable() }, 'ErrorPlace');
const tried: Fields<Tried> = {
  ...each(['key', 'reason', 'error'], text.nullable()),
  filtered: truth,
  request: request.nullable(),
  errorAt: errorPlace.nullable(),
};

export const trial = shape<Trial>(
  {
    ...each(['records', 'ready', 'filtered', 'failed', 'omitted'], whole),
    items: z.array(shape<TrialItem>({ ...tried, place: text, item: whole.nullable() })),
  },
  'Trial',
);

const comparedJob = shape<ComparedJob>({
  ...tried,
  job: whole,
  storedKey: text.nullable(),
  changes: z.array(z.enum(CHANGES)),
  fields: z.array(z.strictObject({ field: text, before: text.nullable(), after: text.nullable() })),
});

export const historyTrial = shape<HistoryTrial>({
  ...each(['tried', 'changed', 'same', 'uncompared'], whole),
  counts: z.strictObject(each(CHANGES, whole)),
  fields: z.array(
    z.strictObject({ field: text, jobs: whole, sum: z.strictObject({ before: text, after: text }).nullable() }),
  ),
  summary: text,
  items: z.array(comparedJob),
});

const inboxEvent = shape<InboxEvent>({
  id: whole,
  receivedAt: instant,
  ...each(['flow', 'key', 'excerpt'], text.nullable()),
  state: z.enum([...JOB_STATES, 'conflict', 'duplicate', 'kept']),
});

export const inbox = shape<Inbox>({
  source: text,
  url: text.nullable(),
  flows: texts,
  kept: z.strictObject({ count: whole, newest: whole.nullable(), oldestAt: instant.nullable() }),
  events: z.array(inboxEvent),
  refusals: z.array(
    shape<Refusal>({
      kind: z.enum(REFUSAL_KINDS),
      reason: text,
      count: whole,
      ...each(['firstAt', 'lastAt'], instant),
    }),
  ),
});

export const handed = shape<Handed>(
  each(['events', 'added', 'duplicate', 'conflict', 'filtered', 'superseded', 'dead'], whole),
);

export const bench = shape<Bench>({
  flow: text,
  isNew: truth,
  source: text.nullable(),
  destinations: texts,
  settings: z.strictObject(each(DRAFT_SETTINGS, text)),
});

export const draftPreview = shape<DraftPreview>({
  mistake: shape<DraftMistake>({ error: text, errorAt: errorPlace }).nullable(),
  trial: trial.nullable(),
  ...each(['eventFields', 'fields'], z.array(shape<EventField>({ path: text, example: text }))),
  yaml: text,
});
