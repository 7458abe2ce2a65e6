import { z } from 'zod';
import type { CheckedSignal, Link } from '../../../guard/check.ts';
import type { GuardReport, GuardStatus, RoundResult, SignalStatus, Simulation } from '../../../guard/index.ts';
import type { Failure, Notice } from '../../../guard/state.ts';
import { DOCS, type Fields, amount, each, findings, instant, shape, text, texts, truth, whole } from './common.ts';

const noticeFields = { at: instant, title: text, message: text, level: z.enum(['critical', 'warning', 'resolved']) };
const notices = z.array(shape<Notice>({ id: text, ...noticeFields }, 'GuardAlert'));

const signalFields: Fields<SignalStatus> = {
  name: text,
  unit: text,
  direction: z.enum(['above', 'below']),
  threshold: amount,
  ...each(['value', 'emergency', 'lastStep', 'restoreBelow', 'restoreAbove'], amount.nullable()),
  isOnMains: truth,
  pastSince: instant.nullable(),
  problem: text.optional(),
};

const statusFields: Fields<GuardStatus> = {
  ...each(['at', 'restoreAt'], instant.nullable()),
  health: shape({ ok: truth, pressure: truth, reason: text.exactOptional() }),
  policy: shape({ source: text, problem: text.optional() }),
  places: texts,
  restore: truth,
  signals: z.array(shape<SignalStatus>(signalFields, 'Signal')),
  findings,
  failures: z.array(shape<Failure>({ service: text, action: z.enum(['stop', 'start']), at: instant, reason: text })),
  neverDegrade: texts,
  history: notices,
  tiers: z.array(
    z.strictObject({
      tier: whole,
      label: text,
      services: z.array(z.strictObject({ name: text, stoppedAt: instant.nullable() })),
    }),
  ),
  stopped: z.array(z.strictObject({ service: text, tier: whole, at: instant, causes: texts })),
};

export const guardStatus = shape<GuardStatus>(statusFields);
export const roundResult = shape<RoundResult>({ ...statusFields, alerts: notices });

export const guardReport = shape<GuardReport>({
  chain: z.array(
    shape<Link>({
      step: whole,
      tier: whole,
      label: text,
      service: text,
      needsEmergency: truth,
      place: text.nullable(),
      watchdog: truth.nullable(),
      state: z.enum(['running', 'stopped', 'missing', 'unknown', 'unchecked']),
    }),
  ),
  signals: z.array(shape<CheckedSignal>({ ...signalFields, watchdog: truth })),
  findings,
  devices: z.array(z.strictObject({ name: text, powerOn: text.nullable() })),
});

const sinceStart = z.number().register(DOCS, { description: 'Milliseconds from the start.' });
export const simulation = shape<Simulation>({
  steps: z.array(shape<Simulation['steps'][number]>({ ...noticeFields, at: sinceStart })),
  stopped: texts,
  notes: texts,
});
