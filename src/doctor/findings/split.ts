import type { Expression } from '../../core/expression.ts';
import type { Finding } from '../../core/finding.ts';
import { digestOf } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { eventOfJob } from '../../engine/intake/entries.ts';
import type { Store } from '../../store/index.ts';
import type { DoctorInput, FlowView } from './input.ts';

/** The flow's latest events must all have given no item. A new flow has fewer than `most`. */
const IN_A_ROW = { least: 3, most: 20 };

/** An empty list is a plain "none". An item that the filter dropped was found. */
async function wasPassedOver(store: Store, split: Expression, job: number): Promise<boolean> {
  const [payload] = await store.payloads([job]);
  if (!payload?.body) return false;
  const { scope, isItem } = eventOfJob({ ...payload, body: payload.body });
  if (isItem) return false;
  const found = await split(scope);
  return !Array.isArray(found) || found.length > 0;
}

/** A mistyped `split` fails nothing: it only filters every event. Remembers by job, since it reads a payload. */
export function splitsThatFindNothing() {
  const verdicts = new Map<string, { job: number; isPassedOver: boolean }>();
  return async ({ engine: { store } }: DoctorInput, { flow: { name: flow, split } }: FlowView): Promise<Finding[]> => {
    if (!split) return [];
    const { items } = await store.listJobs({ flow, limit: IN_A_ROW.most });
    const job = items[0]?.id;
    const areAllWhole = items.every(({ state, key }) => state === 'filtered' && !key);
    if (job === undefined || items.length < IN_A_ROW.least || !areAllWhole) return [];
    if (verdicts.get(flow)?.job !== job)
      verdicts.set(flow, { job, isPassedOver: await wasPassedOver(store, split, job) });
    if (!verdicts.get(flow)?.isPassedOver) return [];
    return [
      {
        code: 'split-finds-nothing',
        severity: 'warning',
        flow,
        // A person who says that this `split` is right is not asked about it again.
        subject: `${flow}/${digestOf(split.text).slice(0, 8)}`,
        mark: 1,
        evidence: say('doctor.noItems', { flow, events: items.length, split: split.text }),
        advice: say('doctor.noItems.advice', { flow }),
      },
    ];
  };
}
