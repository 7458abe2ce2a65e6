import { z } from 'zod';
import { LOSSES, SEVERITIES } from '../../../core/finding.ts';
import type { Acknowledgement, Answer, Verdict } from '../../../doctor/index.ts';
import { amount, each, findings, instant, shape, text, texts, whole } from './common.ts';

const answer = shape<Answer>(
  { level: z.enum([...SEVERITIES, 'green', 'unknown']), text, detail: text, finding: whole.nullable() },
  'Answer',
);

export const acknowledgement = shape<Acknowledgement>(
  {
    ...each(['id', 'code', 'who'], text),
    flows: texts,
    loss: z.enum(LOSSES).optional(),
    mark: amount,
    reason: text.nullable(),
    at: instant,
  },
  'Acknowledgement',
);

export const verdict = shape<Verdict>({
  name: text.nullable(),
  at: instant,
  level: z.enum([...SEVERITIES, 'green']),
  ...each(['wrong', 'lost', 'next'], answer),
  findings,
  acknowledged: z.array(acknowledgement),
});
