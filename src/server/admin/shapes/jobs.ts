import { z } from 'zod';
import { CAUSES, JOB_STATES, LETTER_STATES } from '../../../core/job.ts';
import type { FileAdded } from '../../../engine/intake/add-file.ts';
import type { Added } from '../../../engine/intake/adding.ts';
import type { JobView } from '../../../engine/jobs.ts';
import type { BackedUp, Erasure } from '../../../engine/upkeep/index.ts';
import type { StoryJob } from '../../../recovery/story.ts';
import type { Letter, LetterGroups } from '../../../recovery/types.ts';
import type { HistoryEntry } from '../../../store/ops/history.ts';
import type { JobSummary } from '../../../store/ops/summaries.ts';
import { type Fields, amount, byName, each, instant, shape, text, texts, truth, whole } from './common.ts';

const ADMISSIONS = ['added', 'duplicate', 'conflict', 'filtered', 'superseded', 'dead'] as const;

const sharedFields: Fields<Omit<Letter, 'state'>> = {
  ...each(['id', 'attempts'], whole),
  ...each(['flow', 'key'], text),
  cause: z.enum(CAUSES).nullable(),
  ...each(['reason', 'group'], text.nullable()),
  ...each(['receivedAt', 'at'], instant),
  ...each(['nextAt', 'firstSentAt'], instant.nullable()),
  doubt: z.enum(['sent', 'filed']).nullable(),
  isEdited: truth,
  kept: z.enum(['whole', 'pruned', 'erased']),
};
const jobFields: Fields<JobSummary> = {
  ...sharedFields,
  state: z.enum([...JOB_STATES, 'conflict', 'duplicate']),
  letter: z.enum(LETTER_STATES).nullable(),
};
const deed = { at: instant, who: text, action: text, note: text.nullable() };

const attempt = shape<JobView['tries'][number]>({
  number: whole,
  at: instant,
  ms: amount,
  outcome: text,
  status: whole.optional(),
  ...each(['reason', 'reply', 'sent', 'sentDigest'], text.optional()),
  spans: byName(amount).optional(),
  fallbacks: texts.optional(),
});

export const jobSummary = shape<JobSummary>(jobFields, 'JobSummary');
const storyFields: Fields<StoryJob> = {
  ...jobFields,
  tries: z.array(attempt),
  steps: z.array(z.strictObject({ name: text, result: text.nullable() })),
  seen: z.strictObject({ at: instant, records: whole }).nullable(),
  actions: z.array(z.strictObject(deed)),
};
export const storyJob = shape<StoryJob>(storyFields);
export const job = shape<JobView>(
  {
    ...storyFields,
    headers: byName(text),
    ...each(['body', 'editedBody'], text.nullable()),
    bodyEncoding: z.enum(['utf8', 'base64']),
  },
  'Job',
);
export const action = shape<HistoryEntry>({
  id: whole,
  flow: text,
  job: whole.nullable(),
  count: whole,
  keys: texts,
  ...deed,
});

export const added = shape<Added>({ id: whole, key: text, status: z.enum(ADMISSIONS), isNew: truth });
export const fileAdded = shape<FileAdded>(each([...ADMISSIONS, 'records'], whole));

export const letter = shape<Letter>(
  { ...sharedFields, state: z.enum([...LETTER_STATES, 'filtered', 'conflict']) },
  'Letter',
);
export const letterGroups = shape<LetterGroups>({
  total: whole,
  groups: z.array(
    shape<LetterGroups['groups'][number]>({
      ...each(['group', 'pattern', 'advice'], text),
      ...each(['count', 'exampleId'], whole),
      ...each(['firstAt', 'lastAt'], instant),
      cause: z.enum(CAUSES),
      next: z.enum(['replay', 'look', 'check']),
    }),
  ),
});

export const backedUp = shape<BackedUp>({ file: text, takenAt: instant, jobs: whole, bytes: whole });
export const erasure = shape<Erasure>({
  ...each(['jobs', 'unfinished'], whole),
  flows: byName(shape<Erasure['flows'][string]>({ jobs: whole, unfinished: whole, exampleKeys: texts })),
  leftInLookups: byName(whole),
});
