import { STARTED } from '../../connectors/n8n/replies.ts';
import type { Finding } from '../../core/finding.ts';
import { DAY, MINUTE, plural } from '../../core/units.ts';
import { type FlowView, type DoctorInput, sumOf } from './input.ts';
import { ago, prose, sentence } from './words.ts';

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
  const [largest] = openLetters > MOST_GROUPED ? [] : await input.engine.store.groupLetters({ flow }, 1);
  return [
    {
      code: 'dead-letters',
      severity: 'warning',
      flow,
      evidence: prose(
        `${flow} has ${plural(openLetters, 'open dead letter')}.`,
        died > 0
          ? `They are growing: ${Math.min(died, openLetters)} more in the last 15m.`
          : 'They are not growing: none in the last 15m.',
        largest && `The commonest cause (${largest.count}): ${sentence(largest.pattern)}`,
      ),
      advice: `See the causes with \`refloat dead groups ${flow}\`, mend them, then run \`refloat dead replay ${flow}\`.`,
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
    return {
      code: 'blocked-group',
      severity: 'warning',
      flow,
      evidence: prose(
        `${groups.length === MOST_BLOCKED_GROUPS ? 'At least ' : ''}${plural(waiting, 'job')} in ${plural(own.length, 'ordered group')} cannot run until a dead letter is dealt with.`,
        `The first is job ${letter}, dead for ${ago(snapshot.now, since)}.`,
      ),
      advice: `Look at it with \`refloat jobs show ${letter}\`, then replay, resolve or discard it.`,
    };
  });
}

export async function conflicts({ engine, snapshot }: DoctorInput, { flow: { name: flow }, backlog }: FlowView) {
  if (backlog.conflicts === 0) return [];
  const [newest] = (await engine.store.listJobs({ flow, state: 'conflict', limit: 1 })).items;
  if (!newest || snapshot.now - newest.at > DAY) return [];
  return [
    {
      code: 'conflicts',
      severity: 'notice',
      flow,
      evidence: `${plural(backlog.conflicts, 'event')} had a known key and other content, and went unsent. The latest came ${ago(snapshot.now, newest.at)} ago.`,
      advice: `Compare them with \`refloat jobs list ${flow} --state conflict\`. If they are separate work, widen \`key\`; if they are updates, use \`mode: latest\`.`,
    } satisfies Finding,
  ];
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
        evidence: `n8n answered job ${verdict.job} with "Workflow was started", before doing the work. A run that fails after that counts as done.`,
        advice:
          'In the Webhook node, set Respond to "When Last Node Finishes", or use the protected workflow with `callback: true`.',
      },
    ];
  };
}
