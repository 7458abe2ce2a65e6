import { z } from 'zod';
import { JOB_STATES } from '../../../core/job.ts';
import type { Idempotency } from '../../../core/ports/destination.ts';
import type { Paused, Resumed } from '../../../engine/holds.ts';
import type { Flow } from '../../../engine/model.ts';
import type { FlowStatus, HoldStatus, SourceStatus, Status } from '../../../engine/status.ts';
import { REFUSALS, type RelayStatus } from '../../../relay/status.ts';
import type { Activity, FlowActivity } from '../activity.ts';
import { type Fields, amount, byName, each, idempotency, instant, shape, text, texts, truth, whole } from './common.ts';

const flowFields: Fields<FlowStatus> = {
  ...each([...JOB_STATES, 'accepted', 'duplicates', 'openLetters', 'conflicts', 'workers'], whole),
  holds: z.array(shape<HoldStatus>({ name: text, since: instant, ...each(['who', 'reason'], text.nullable()) })),
  ...each(['inPerSecond', 'outPerSecond'], amount),
  ...each(['oldestAgeMs', 'drainsInMs'], amount.nullable()),
  isConfigured: truth,
};

export const status = shape<Status>({
  at: instant,
  ...each(['flows', 'relays'], byName(shape<FlowStatus>(flowFields, 'FlowStatus'))),
  sources: byName(shape<SourceStatus>(each(['received', 'forged', 'tooLarge', 'unstored'], whole))),
  workers: z.array(z.strictObject({ host: text, pid: whole, version: text, flows: texts, sources: texts })),
});

export const relayStatus = shape<RelayStatus>({
  ...flowFields,
  ...each(['backlogBytes', 'letterBytes', 'usedBytes', 'bytesPerSecond', 'dropped', 'droppedBytes'], amount),
  ...each(['maxBytes', 'roomBytes', 'outageFitsMs'], amount.nullable()),
  refused: z.strictObject(each(REFUSALS, whole)),
});

export const activity = shape<Activity>({
  stepMs: whole,
  times: z.array(instant),
  flows: byName(
    shape<FlowActivity>({
      ...each(['received', 'delivered', 'failed', 'backlog'], z.array(whole)),
      time: shape({ attempts: whole, ms: amount, spans: z.array(z.strictObject({ label: text, ms: amount })) }),
    }),
  ),
});

export interface FlowOutline {
  name: string;
  owner: string | null;
  source: string | null;
  destination: string;
  mode: Flow['policy']['mode'];
  idempotency: Idempotency;
  canListSource: boolean;
  canReadDestination: boolean;
}

export const flowOutline = shape<FlowOutline>({
  ...each(['name', 'destination'], text),
  ...each(['owner', 'source'], text.nullable()),
  mode: z.enum(['once', 'latest', 'stream']),
  idempotency,
  ...each(['canListSource', 'canReadDestination'], truth),
});

export const paused = shape<Paused>({ flow: text, wasPaused: truth, stillRunning: whole });
export const resumed = shape<Resumed>({ flow: text, lifted: texts, remaining: texts, isProbing: truth });
