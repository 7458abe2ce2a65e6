import { inWords, paragraph, say, type Text } from '../../core/sentences/index.ts';
import { describeTime, windowText } from '../../core/time.ts';
import type { Engine } from '../../engine/model.ts';
import { allDifferences } from '../reconcile/runs.ts';
import { CLASSES, type Difference, type Run } from '../reconcile/types.ts';
import { readRecord, writeRecord } from '../records.ts';
import { type Block, mapTexts, toHtml, toMarkdown } from './document.ts';
import { titled } from './titled.ts';
import type { Incident, ReportOptions } from './types.ts';
import { caveatsOf, countsText } from './wording.ts';

export const MOST_ROWS = 200;

const DECISIONS = ['edit', 'resolve', 'discard'] as const;

type Row = (Text | number)[];

interface Evidence {
  found: Difference[];
  remaining: Difference[];
  decisions: { at: number; who: string; action: string; key: string; note: Text }[];
}

function decisionText(action: string): Text | undefined {
  const decision = DECISIONS.find((each) => each === action);
  return decision && say(`report.${decision}`);
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    evidence: Evidence;
  }
}

export async function firstDifferences(engine: Engine, run: Run | null): Promise<Difference[]> {
  const differences: Difference[] = [];
  if (!run) return differences;
  for await (const page of allDifferences(engine, run)) if (differences.push(...page) > MOST_ROWS) break;
  return differences.slice(0, MOST_ROWS + 1);
}

async function gather(engine: Engine, { flow, openedAt, before, after }: Incident): Promise<Evidence> {
  const { store } = engine;
  const deeds = [];
  for (let page = await store.listActions(flow, 1000); page.length > 0 && deeds.length <= MOST_ROWS;) {
    deeds.push(...page.filter(({ at, action }) => at >= openedAt && decisionText(action)));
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

function verdict({ state, stop, after }: Incident): Text {
  if (state === 'abandoned') return say('report.abandoned');
  if (state === 'open' || !after) return paragraph(say('report.stillOpen'), stop?.reason, stop?.advice);
  const amount = after.totals?.difference ?? '0';
  return paragraph(
    say(after.verified ? 'report.closed' : 'report.closedByHand', { counts: countsText(after) }),
    say('report.allExplained'),
    Number(amount) !== 0 && say('report.sumsDiffer', { amount }),
  );
}

export function section(heading: Text, head: Text[], rows: Row[]): Block<Text>[] {
  const more = rows.length > MOST_ROWS ? [{ text: say('report.onlyFirst', { count: MOST_ROWS }) }] : [];
  return rows.length === 0 ? [] : [{ heading }, { head, rows: rows.slice(0, MOST_ROWS) }, ...more];
}

export function countRows(runs: Run[]): Row[] {
  const rows = CLASSES.map((name) => [say(`class.${name}`), ...runs.map(({ counts }) => counts[name])]);
  const field = runs.at(-1)?.totals?.field;
  if (!field) return rows;
  const totals = (end: 'source' | 'destination' | 'difference') => runs.map((run) => run.totals?.[end] ?? '');
  const isMapped = runs.some((run) => run.totals?.checkedAgainst);
  const sourceSum = isMapped
    ? say('report.sumByMapping', { field })
    : say('report.sumAt', { field, end: say('end.source') });
  return [
    ...rows,
    [sourceSum, ...totals('source')],
    [say('report.sumAt', { field, end: say('end.destination') }), ...totals('destination')],
    [say('report.sumsDifference'), ...totals('difference')],
  ];
}

export function differenceSection(heading: Text, differences: Difference[]): Block<Text>[] {
  return section(
    heading,
    [say('report.kind'), say('report.key'), say('report.detail'), say('report.explanation')],
    differences.map(({ kind, key, detail, explanation }) => [
      say(`class.${kind}`),
      key,
      detail,
      explanation ? say('report.signed', { reason: explanation.reason, who: explanation.who }) : '',
    ]),
  );
}

function blocksOf(incident: Incident, evidence: Evidence, zone: string | undefined): Block<Text>[] {
  const { id, owner, window, openedAt, endedAt, steps, before, after, log } = incident;
  const time = (at: number | null) => (at === null ? '' : describeTime(at, zone));
  return [
    ...[verdict(incident), ...(after ? caveatsOf(after) : [])].map((text) => ({ text })),
    {
      head: [say('report.incident'), id],
      rows: [
        [say('report.owner'), owner],
        [say('report.window'), windowText(window, zone)],
        [say('report.opened'), time(openedAt)],
        [say('report.ended'), time(endedAt)],
      ],
    },
    ...section(
      say('report.counts'),
      [say('report.keys'), say('report.before'), say('report.after')],
      before && after ? countRows([before, after]) : [],
    ),
    ...section(
      say('report.steps'),
      [say('report.step'), say('report.state'), say('report.at'), say('report.result')],
      steps.map(({ number, title, state, at, summary }) => [
        say('report.numbered', { place: number, title }),
        say(`report.${state}`),
        time(at),
        summary,
      ]),
    ),
    ...differenceSection(say('report.found'), evidence.found),
    ...differenceSection(say('report.remaining'), evidence.remaining),
    ...section(
      say('report.decisions'),
      [say('report.at'), say('report.who'), say('report.action'), say('report.key'), say('report.reason')],
      evidence.decisions.map(({ at, who, action, key, note }) => [
        time(at),
        who,
        decisionText(action) ?? action,
        key,
        note,
      ]),
    ),
    ...section(
      say('report.history'),
      [say('report.at'), say('report.who'), say('report.what')],
      log.map(({ at, who, text }) => [time(at), who, text]),
    ),
  ];
}

export async function report(
  engine: Engine,
  incident: Incident,
  { format, language, theme }: ReportOptions,
): Promise<string> {
  const kept = incident.state === 'open' ? undefined : await readRecord(engine, 'evidence', incident.id);
  // Once it is escaped, a secret that holds markup would no longer be recognised.
  const words = (text: Text) => engine.secrets.redact(inWords(text, language));
  const blocks = mapTexts(blocksOf(incident, kept ?? (await gather(engine, incident)), engine.timezone), words);
  const title = words(titled(engine, say('report.title', { flow: incident.flow })));
  return format === 'html' ? toHtml(title, blocks, language, theme) : toMarkdown(title, blocks);
}
