import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { describeTime, windowText } from '../../core/time.ts';
import { ENDS } from '../../store/ops/period.ts';
import type { Block } from '../incident/document.ts';
import { countRows, differenceSection, section } from '../incident/report.ts';
import { caveatsOf, countsText, totalsText } from '../incident/wording.ts';
import type { Run } from '../reconcile/types.ts';
import type { FlowFacts, JobsByEnd } from './gather.ts';

type Time = (at: number | null) => string;

const endsIn = (jobs: JobsByEnd) => ENDS.filter((end) => jobs[end]).map((end) => ({ end, count: jobs[end] ?? 0 }));

/** It says that the ends agree only where both were read, and every key has arrived. */
function conclusionOf(run: Run | null): Text {
  if (!run) return say('flowReport.unreadable');
  if (!run.complete) return paragraph(say('flowReport.incomplete'), run.problem?.message);
  const { counts, unexplained, explained = {}, totals } = run;
  const hasExceptions = counts.inFlight + counts.discarded > 0 || Object.keys(explained).length > 0;
  const agrees = run.verified && run.sourceListed && !hasExceptions;
  return paragraph(
    unexplained > 0
      ? say('flowReport.differs', { count: unexplained })
      : say(agrees ? 'flowReport.agrees' : 'report.allExplained'),
    say('flowReport.counted', { counts: countsText(run) }),
    totals && totalsText(totals),
    ...caveatsOf(run),
  );
}

function bothEnds({ run, window }: FlowFacts, zone: string | undefined): Block<Text>[] {
  if (!run?.complete) return [];
  const rows = [
    [say('flowReport.recordsAt', { end: say('end.source') }), run.sourceListed ? run.read.source : '–'],
    [say('flowReport.recordsAt', { end: say('end.destination') }), run.verified ? run.read.destination : '–'],
    ...countRows([run]),
  ];
  const isWider = run.window.from !== window.from || run.window.to !== window.to;
  return [
    ...section(say('flowReport.bothEnds'), [say('report.what'), say('flowReport.figure')], rows),
    ...(isWider ? [{ text: say('flowReport.comparedWhole', { window: windowText(run.window, zone) }) }] : []),
  ];
}

function handled({ jobs }: FlowFacts): Block<Text>[] {
  const ends = endsIn(jobs);
  return section(
    say('flowReport.handled'),
    [say('report.state'), say('flowReport.jobs')],
    [
      ...ends.map(({ end, count }) => [say(`flowReport.${end}`), count]),
      [say('flowReport.inAll'), ends.reduce((sum, { count }) => sum + count, 0)],
    ],
  );
}

function endOfIncident({ state, after, log }: FlowFacts['incidents'][number]): Text {
  if (state === 'abandoned') return log.at(-1)?.text ?? say('report.abandoned');
  if (state === 'open' || !after) return say('report.stillOpen');
  return say(after.verified ? 'report.closed' : 'report.closedByHand', { counts: countsText(after) });
}

function outages(facts: FlowFacts, time: Time): Block<Text>[] {
  const fateOf = (jobs: JobsByEnd) =>
    endsIn(jobs).map(({ end, count }) => say('flowReport.endOf', { end: say(`flowReport.${end}`), count }));
  const all = [
    ...facts.outages.map(({ from, to, jobs }) => ({
      from,
      to,
      what: say('flowReport.deliveriesFailed'),
      how: paragraph(...fateOf(jobs)),
    })),
    ...facts.gaps.map(({ from, to, summary }) => ({ from, to, what: say('flowReport.notReceiving'), how: summary })),
    ...facts.incidents.map((incident) => ({
      from: incident.openedAt,
      to: incident.endedAt,
      what: say('flowReport.recovery', { owner: incident.owner }),
      how: endOfIncident(incident),
    })),
  ];
  const heading = say('flowReport.outages');
  const head = [say('flowReport.from'), say('flowReport.to'), say('report.what'), say('flowReport.howItEnded')];
  const rows = all.sort((a, b) => a.from - b.from).map(({ from, to, what, how }) => [time(from), time(to), what, how]);
  return [
    ...(rows.length > 0 ? section(heading, head, rows) : [{ heading }, { text: say('flowReport.noOutage') }]),
    ...(facts.pruned > 0 ? [{ text: say('flowReport.pruned', { count: facts.pruned }) }] : []),
  ];
}

/** A sentence for each kind of thing that is not finished. */
function openPoints({ run, jobs }: FlowFacts): Text[] {
  const { pending = 0, unfinished = 0, conflict = 0 } = jobs;
  return [
    run !== null && run.unexplained > 0 && say('flowReport.openDifferences', { count: run.unexplained }),
    pending > 0 && say('flowReport.openLetters', { count: pending }),
    unfinished > 0 && say('flowReport.openJobs', { count: unfinished }),
    conflict > 0 && say('flowReport.openConflicts', { count: conflict }),
  ].filter((point) => point !== false);
}

function stillOpen(facts: FlowFacts, time: Time): Block<Text>[] {
  const points = [...openPoints(facts), ...facts.findings.map(({ evidence }) => evidence)];
  const nothing = say(facts.run?.complete ? 'flowReport.nothingOpen' : 'flowReport.nothingKnownOpen');
  return [
    { heading: say('flowReport.stillOpen') },
    ...(points.length > 0 ? points : [nothing]).map((text) => ({ text })),
    ...differenceSection(say('report.found'), facts.differences),
    ...section(
      say('flowReport.letters'),
      [say('report.key'), say('flowReport.received'), say('report.reason')],
      facts.letters.map(({ key, receivedAt, reason }) => [key, time(receivedAt), reason ?? '']),
    ),
  ];
}

export function blocksOf(facts: FlowFacts, zone: string | undefined): Block<Text>[] {
  const time: Time = (at) => (at === null ? '' : describeTime(at, zone));
  return [
    { text: say('flowReport.period', { window: windowText(facts.window, zone), at: time(facts.madeAt) }) },
    { text: conclusionOf(facts.run) },
    ...bothEnds(facts, zone),
    ...handled(facts),
    ...outages(facts, time),
    ...stillOpen(facts, time),
  ];
}
