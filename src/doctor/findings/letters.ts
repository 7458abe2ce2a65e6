import { STARTED } from '../../connectors/n8n/replies.ts';
import type { Finding } from '../../core/finding.ts';
import { paragraph, say } from '../../core/sentences/index.ts';
import { MINUTE } from '../../core/units.ts';
import { type FlowView, type DoctorInput, sumOf } from './input.ts';
import { ago, quote } from './words.ts';

/** Grouping reads every open letter. */
const MOST_GROUPED = 20_000;
const GROWING_WITHIN_MS = 15 * MINUTE;
const MOST_BLOCKED_GROUPS = 100;
const JOBS_SAMPLED = 20;

export async function deadLetters(input: DoctorInput, { flow: { name: flow }, backlog }: FlowView): Promise<Finding[]> {
  const { openLetters } = backlog;
  if (openLetters === 0) return [];
  const since = input.snapshot.now - GROWING_WITHIN_MS;
  const died = sumOf(
    (await input.lastHour(flow)).filter(({ at }) => at >= since),
    'died',
  );
  const missing = await input.engine.store.countJobs({ flow, letter: 'pending', causes: ['missing'] });
  const [largest] = openLetters > MOST_GROUPED ? [] : await input.engine.store.groupLetters({ flow }, 1);
  return [
    {
      code: 'dead-letters',
      severity: 'warning',
      flow,
      ...(missing > 0 && { loss: 'findable' }),
      evidence: paragraph(
        say('doctor.deadLetters', { flow, letters: openLetters }),
        missing > 0 && say('doctor.deadLetters.missing', { letters: missing }),
        died > 0
          ? say('doctor.deadLetters.growing', { letters: Math.min(died, openLetters) })
          : say('doctor.deadLetters.steady'),
        largest && say('doctor.deadLetters.commonest', { letters: largest.count, reason: quote(largest.pattern) }),
      ),
      advice: say('doctor.deadLetters.advice', { flow }),
    },
  ];
}

export async function blockedGroups({ engine, snapshot }: DoctorInput): Promise<Finding[]> {
  if (!Object.values(snapshot.backlogs).some(({ behind, openLetters }) => behind > 0 && openLetters > 0)) return [];
  const groups = await engine.store.blockedGroups(MOST_BLOCKED_GROUPS);
  const firsts = groups.filter(({ flow }, at) => groups.findIndex((other) => other.flow === flow) === at);
  return firsts.map(({ flow, letter, since }) => {
    const own = groups.filter((group) => group.flow === flow);
    const waiting = own.reduce((sum, group) => sum + group.waiting, 0);
    const blocked = say('doctor.blocked', { jobs: waiting, groups: own.length });
    return {
      code: 'blocked-group',
      severity: 'warning',
      flow,
      evidence: paragraph(
        groups.length === MOST_BLOCKED_GROUPS ? say('doctor.blocked.atLeast', { blocked }) : blocked,
        say('doctor.blocked.first', { job: letter, ms: ago(snapshot.now, since) }),
      ),
      advice: say('doctor.blocked.advice', { job: letter }),
    };
  });
}

/** Remembers each flow's verdict by job, since reading a job reads its payload. */
export function bareStarts() {
  const verdicts = new Map<string, { job: number; isBare: boolean }>();
  return async (
    { engine: { store } }: DoctorInput,
    { flow: { name: flow, destination } }: FlowView,
  ): Promise<Finding[]> => {
    if (destination.hasCallback) return [];
    const { items } = await store.listJobs({ flow, limit: JOBS_SAMPLED });
    const job = items.find(({ state }) => state === 'done')?.id;
    if (job !== undefined && verdicts.get(flow)?.job !== job) {
      const last = (await store.showJob(job))?.tries.at(-1);
      verdicts.set(flow, { job, isBare: last?.outcome === 'done' && last.reply === STARTED });
    }
    const verdict = verdicts.get(flow);
    if (!verdict?.isBare) return [];
    return [
      {
        code: 'unconfirmed-start',
        severity: 'notice',
        flow,
        subject: destination.name,
        evidence: say('doctor.bareStart', { job: verdict.job }),
        advice: say('doctor.bareStart.advice'),
      },
    ];
  };
}
