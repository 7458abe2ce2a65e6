import { describeTime, describeWindow } from '../../core/time.ts';
import type { Engine } from '../../engine/model.ts';
import { allDifferences } from '../reconcile/runs.ts';
import { readRecord, writeRecord } from '../subject.ts';
import { CLASSES, type Difference, type Incident, type ReportOptions, type Run } from '../types.ts';
import { type Block, mapTexts, toHtml, toMarkdown } from './document.ts';
import { caveatsOf, className, countsText } from './wording.ts';

const MOST_ROWS = 200;

type Say = (text: string) => string;

interface Evidence {
  found: Difference[];
  remaining: Difference[];
  decisions: { at: number; who: string; action: string; key: string; note: string }[];
}

async function firstDifferences(engine: Engine, run: Run | null): Promise<Difference[]> {
  const differences: Difference[] = [];
  if (!run) return differences;
  for await (const page of allDifferences(engine, run)) if (differences.push(...page) > MOST_ROWS) break;
  return differences.slice(0, MOST_ROWS + 1);
}

async function gather(engine: Engine, { flow, openedAt, before, after }: Incident): Promise<Evidence> {
  const { store } = engine;
  const deeds = [];
  for (let page = await store.listActions(flow, 1000); page.length > 0 && deeds.length <= MOST_ROWS;) {
    deeds.push(...page.filter(({ at, action }) => at >= openedAt && ['edit', 'resolve', 'discard'].includes(action)));
    const last = page.at(-1);
    page = last && last.at >= openedAt ? await store.listActions(flow, 1000, last.id) : [];
  }
  const keys = new Map((await store.jobsById(deeds.flatMap(({ job }) => job ?? []))).map(({ id, key }) => [id, key]));
  return {
    found: await firstDifferences(engine, before),
    remaining: before?.id === after?.id ? [] : await firstDifferences(engine, after),
    decisions: deeds
      .reverse()
      .map(({ at, who, action, job, note }) => ({ at, who, action, key: keys.get(job ?? 0) ?? '', note: note ?? '' })),
  };
}

/** Runs are pruned, and a report must outlive them. */
export async function keepEvidence(engine: Engine, incident: Incident): Promise<void> {
  await writeRecord(engine, 'evidence', incident.id, await gather(engine, incident));
}

function verdict({ state, stop, after }: Incident): string {
  if (state === 'abandoned') return 'Abandoned. Nothing here shows that the two ends agree.';
  if (state === 'open' || !after)
    return `Still open, and delivery is held. ${stop ? `${stop.reason} ${stop.advice}` : ''}`;
  const gap = after.totals?.difference;
  const sums =
    Number(gap ?? 0) === 0 ? '' : ` The sums differ by ${gap}, which comes from the keys that are not matched.`;
  return `Closed on ${after.verified ? 'counts' : "a person's count"} at the destination: ${countsText(after)}. No difference is unexplained.${sums}`;
}

function section(say: Say, heading: string, head: string[], rows: (string | number)[][]): Block[] {
  const more = rows.length > MOST_ROWS ? [{ text: say(`Only the first ${MOST_ROWS} are shown.`) }] : [];
  const table = { head: head.map(say), rows: rows.slice(0, MOST_ROWS) };
  return rows.length === 0 ? [] : [{ heading: say(heading) }, table, ...more];
}

function countRows(say: Say, runs: Run[]): (string | number)[][] {
  const rows = CLASSES.map((name) => [say(className(name)), ...runs.map(({ counts }) => counts[name])]);
  const field = runs.at(-1)?.totals?.field;
  const totals = (end: 'source' | 'destination' | 'difference') => runs.map((run) => run.totals?.[end] ?? '');
  const sums = [
    [say(`sum of "${field}" at the source`), ...totals('source')],
    [say(`sum of "${field}" at the destination`), ...totals('destination')],
    [say('difference of the sums'), ...totals('difference')],
  ];
  return runs.length === 0 ? [] : [...rows, ...(field ? sums : [])];
}

function blocksOf(incident: Incident, evidence: Evidence, say: Say, zone: string | undefined): Block[] {
  const { id, owner, window, openedAt, endedAt, steps, before, after, log } = incident;
  const time = (at: number | null) => (at === null ? '' : describeTime(at, zone));
  const differences = (heading: string, list: Difference[]) =>
    section(
      say,
      heading,
      ['Kind', 'Key', 'Detail', 'Explanation'],
      list.map(({ kind, key, detail, explanation }) => [
        say(kind),
        key,
        say(detail),
        explanation ? `${explanation.reason} (${explanation.who})` : '',
      ]),
    );
  return [
    ...[verdict(incident), ...(after ? caveatsOf(after) : [])].map((text) => ({ text: say(text) })),
    {
      head: [say('Incident'), id],
      rows: [
        [say('Owner'), owner],
        [say('Window'), say(describeWindow(window, zone))],
        [say('Opened'), time(openedAt)],
        [say('Ended'), time(endedAt)],
      ],
    },
    ...section(say, 'Counts', ['Keys', 'Before', 'After'], countRows(say, before && after ? [before, after] : [])),
    ...section(
      say,
      'Steps',
      ['Step', 'State', 'At', 'Result'],
      steps.map((step) => [`${step.number}. ${say(step.title)}`, say(step.state), time(step.at), say(step.summary)]),
    ),
    ...differences('Differences found', evidence.found),
    ...differences('Differences that remain', evidence.remaining),
    ...section(
      say,
      'Decisions on dead letters',
      ['At', 'Who', 'Action', 'Key', 'Reason'],
      evidence.decisions.map(({ at, who, action, key, note }) => [time(at), who, say(action), key, note]),
    ),
    ...section(
      say,
      'History',
      ['At', 'Who', 'What'],
      log.map(({ at, who, text }) => [time(at), who, say(text)]),
    ),
  ];
}

export async function report(engine: Engine, incident: Incident, { format, language }: ReportOptions): Promise<string> {
  const { redact } = engine.secrets;
  const kept = incident.state === 'open' ? undefined : await readRecord<Evidence>(engine, 'evidence', incident.id);
  const say: Say = (text) => language?.translate(redact(text)) ?? text;
  // Once it is escaped, a secret that holds markup would no longer be recognised.
  const blocks = mapTexts(blocksOf(incident, kept ?? (await gather(engine, incident)), say, engine.timezone), redact);
  const title = say(`Recovery of ${incident.flow}`);
  return format === 'html' ? toHtml(title, blocks, language?.tag ?? 'en') : toMarkdown(title, blocks);
}
