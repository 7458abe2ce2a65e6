import type { Finding } from '../../core/finding.ts';
import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import { readAcknowledgements } from '../../engine/acknowledgements.ts';
import type { Engine } from '../../engine/model.ts';
import type { FlowContext } from '../flow-context.ts';
import { isUnfinishedRun } from '../reconcile/runs.ts';
import { newestRecords } from '../records.ts';
import { UNASKED, isReconciledUnasked } from './chore.ts';
import { type Circumstances, type Gap, codeOfOutage, gapsOf, isOpen } from './fate.ts';
import { type Registered, readRegisters } from './register.ts';

function evidenceOf(gaps: Gap[], { engine, source }: Circumstances): Text {
  const latest = gaps.at(-1) as Gap;
  const time = (at: number) => describeTime(at, engine.timezone);
  const stretch = { source: source.name, from: time(latest.from), to: time(latest.to) };
  const tooLarge = gaps.reduce((sum, { cause, requests }) => sum + (cause === 'tooLarge' ? (requests ?? 0) : 0), 0);
  return paragraph(
    tooLarge > 0 && say('gap.tooLarge', { source: source.name, requests: tooLarge, bytes: source.maxBodyBytes }),
    latest.cause === 'unpolled' ? say('poll.gap', stretch) : paragraph(say('gap.evidence', stretch), latest.summary),
    gaps.length > 1 && say('gap.earlier', { count: gaps.length - 1 }),
  );
}

/** Why the last run that was to close a gap could not. */
async function failureOf(engine: Engine, flow: string, since: number): Promise<Text | undefined> {
  const runs = await newestRecords(engine, 'run', flow, 5);
  const run = runs.find((each) => each.who === UNASKED && !isUnfinishedRun(each));
  return run && run.startedAt >= since ? run.problem?.message : undefined;
}

async function findingOf(
  outages: Registered[],
  contexts: FlowContext[],
  circumstances: Circumstances,
): Promise<Finding> {
  const { engine, source } = circumstances;
  const parts = outages.flatMap((outage) => gapsOf(outage, circumstances));
  const open = parts.filter(isOpen);
  // With none open, it is what a person acknowledged, and the doctor lists it as that.
  const gaps = open.length > 0 ? open : parts.filter(({ verdict }) => verdict === 'acknowledged');
  const flows = [...new Set(gaps.flatMap((gap) => gap.flows))];
  const listable = gaps.find(({ verdict }) => verdict === 'listable');
  const flow = listable?.flows[0] ?? flows[0] ?? '';
  const failure = listable && (await failureOf(engine, flow, listable.to));
  const isMending =
    listable && !failure && contexts.some((each) => each.flow.name === flow && isReconciledUnasked(each));
  const wayBack = listable
    ? say(isMending ? 'gap.mending' : 'gap.recover', { flow, from: new Date(listable.from).toISOString() })
    : say('gap.export', { flow });
  return {
    code: codeOfOutage(outages[0] as Registered),
    severity: 'warning',
    flow,
    flows,
    subject: source.name,
    loss: gaps.some(({ verdict }) => verdict === 'gone') ? 'gone' : 'findable',
    mark: Math.max(...outages.map(({ mark }) => mark)),
    evidence: paragraph(evidenceOf(gaps, circumstances), failure && say('gap.runFailed', { problem: failure })),
    advice: paragraph(gaps.some(({ cause }) => cause === 'tooLarge') && say('gap.raiseMaxBody'), wayBack),
    ...(!isMending && { needsPerson: true }),
  };
}

/** An outage that still goes on has a finding of its own, such as `no-worker` or `hook-disabled`. */
export async function gapFindings(engine: Engine, contexts: FlowContext[], now: number): Promise<Finding[]> {
  const [{ registers }, acknowledgements] = await Promise.all([
    readRegisters(engine, now),
    readAcknowledgements(engine.store),
  ]);
  const findings = registers.flatMap(({ source, outages }) => {
    const circumstances = { engine, source, now, acknowledgements };
    const isUnmended = (gap: Gap) => isOpen(gap) || gap.verdict === 'acknowledged';
    const unmended = outages.filter((outage) => !outage.isOngoing && gapsOf(outage, circumstances).some(isUnmended));
    return [...Map.groupBy(unmended, codeOfOutage).values()].map((group) => findingOf(group, contexts, circumstances));
  });
  return Promise.all(findings);
}
