import type { Finding } from '../../core/finding.ts';
import type { Alert } from '../../core/ports/notifier.ts';
import { say, type Sentence, type Text } from '../../core/sentences/index.ts';
import { DAY, MINUTE, SECOND } from '../../core/units.ts';
import { topicOf, type Acknowledgement } from '../../engine/acknowledgements.ts';
import type { Provenance } from '../examine.ts';

/** Findings that share one cause and one owner, from when they are first seen until they are over. */
export interface Trouble {
  code: string;
  title: string;
  flows: string[];
  owner?: string | undefined;
  since: number;
  /** Unset until it has lasted long enough to tell. */
  toldAt?: number | undefined;
  goneAt?: number | undefined;
  /** The checks that found it. While one of them fails, nobody knows that it is over. */
  checks?: number[] | undefined;
  needsPerson?: boolean | undefined;
  isCritical?: boolean | undefined;
  /** Of its findings that a person may acknowledge. */
  topics?: string[] | undefined;
}

export type Troubles = Record<string, Trouble>;

/** An alert, before it is put into the config's language. */
export interface Message {
  level: Alert['level'];
  title: Text;
  message: Text;
}

/** What an outage brings with it. They read the last minute's counts, so they linger after a hold is lifted. */
const SYMPTOMS = ['blocked-on-io', 'cpu-bound', 'timeouts', 'timeout-budget', 'retry-storm', 'rate-limited'];
/** These come and go with a spike or a deploy, so they must last before they are told, and stay away to be over. */
const PASSING = [...SYMPTOMS, 'stale-config', 'mixed-versions', 'check-failed', 'disk-low', 'lookup-down'];
/** The guard sends its own alerts. These it cannot send, or sends only as part of a step's. */
const UNTOLD_BY_GUARD = ['guard-helpless', 'guard-stalled', 'guard-unreadable'];
const LASTS_MS = 90 * SECOND;
const STAYS_AWAY_MS = MINUTE;
/** A restart, or a failure that the next try makes good, is over before these are told. */
const TOLD_AFTER_MS: Record<string, number> = {
  'no-worker': 15 * SECOND,
  'not-receiving': 15 * SECOND,
  'not-pulled': 15 * SECOND,
  failing: 10 * SECOND,
};
/** How long reconciling gets to close a gap by itself. */
const RECONCILES_WITHIN_MS = MINUTE;
const MOST_LINES = 6;

function tellAfterMs({ code, needsPerson }: Trouble): number {
  if (code === 'gap-open' && !needsPerson) return RECONCILES_WITHIN_MS;
  return PASSING.includes(code) ? LASTS_MS : (TOLD_AFTER_MS[code] ?? 0);
}

function footer({ owner, since }: Trouble): Sentence {
  const time = new Date(since).toISOString().slice(0, 16).replace('T', ' ');
  return say('alert.footer', { time, owner: owner ?? say('alert.noOwner') });
}

export function troubleOf(findings: Finding[], owner: string | undefined, since: number): Trouble {
  const { code, subject } = findings[0] as Finding;
  const flows = [...new Set(findings.flatMap(({ flow, flows }) => (flow === null ? [] : (flows ?? flow))))];
  return { code, owner, flows, since, title: `${code}: ${flows.join(', ') || (subject ?? 'Refloat')}` };
}

export function raised(trouble: Trouble, findings: Finding[], title: Text = trouble.title): Message {
  const lines = findings
    .slice(0, MOST_LINES)
    .map(({ flow, evidence }) => (findings.length > 1 && flow ? say('alert.ofFlow', { flow, evidence }) : evidence));
  const [first] = findings;
  const flows = first?.flow === null ? (first.flows ?? []) : [];
  if (flows.length > 0) lines.push(say('verdict.touches', { flows }));
  lines.push(first?.advice ?? '');
  if (first?.id) lines.push(say('acknowledge.how', { id: first.id }));
  return {
    level: findings.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning',
    title,
    message: say('alert.message', { lines: [...lines, footer(trouble)] }),
  };
}

export function cleared(trouble: Trouble, now: number): Message {
  const lasted = say('alert.lasted', { ms: Math.max(0, (trouble.goneAt ?? now) - trouble.since) });
  return {
    level: 'resolved',
    title: say('alert.cleared', { title: trouble.title }),
    message: say('alert.message', { lines: [lasted, footer(trouble)] }),
  };
}

/** Nothing was mended, so it must not read as if it had been. */
function acknowledged(trouble: Trouble, { who }: Acknowledgement): Message {
  return {
    level: 'resolved',
    title: say('alert.acknowledged', { title: trouble.title }),
    message: say('alert.message', { lines: [say('acknowledge.by', { who }), footer(trouble)] }),
  };
}

/**
 * The subject of a symptom is whatever takes the most time just now, so a flow stays with the trouble that it is in.
 * Failures and the breaker's hold that they lead to are one trouble.
 */
function troubleKey(before: Troubles, { code, flow, subject }: Finding, owner: string | undefined): string {
  const isItsOwn = (known: Trouble) => known.code === code && known.flows.some((each) => each === flow);
  const known = SYMPTOMS.includes(code) ? Object.entries(before).find(([, each]) => isItsOwn(each)) : undefined;
  return (
    known?.[0] ?? JSON.stringify([code === 'failing' ? 'held' : code, subject === undefined ? [flow] : subject, owner])
  );
}

export interface Round {
  findings: Finding[];
  checks: Provenance;
  /** The latest of each topic. */
  acknowledgements: Map<string, Acknowledgement>;
  now: number;
  /** Since when this process has kept the watch without a break. */
  watchingSince: number;
  ownerOf: (finding: Finding) => string | undefined;
}

function groupsOf(before: Troubles, { findings, ownerOf }: Round): Map<string, Finding[]> {
  const held = new Set([
    ...findings.flatMap(({ code, flow }) => (code === 'held' ? flow : [])),
    ...Object.values(before).flatMap(({ code, toldAt, flows }) => (code === 'failing' && toldAt ? flows : [])),
  ]);
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const { code, severity, flow } = finding;
    const key = troubleKey(before, finding, ownerOf(finding));
    const isExplained = SYMPTOMS.includes(code) && held.has(flow) && before[key]?.toldAt === undefined;
    const isTold = code.startsWith('guard-') && !UNTOLD_BY_GUARD.includes(code);
    if (severity !== 'notice' && !isExplained && !isTold) groups.set(key, [...(groups.get(key) ?? []), finding]);
  }
  return groups;
}

function acknowledgementSince({ topics = [], toldAt = Infinity }: Trouble, { acknowledgements }: Round) {
  return topics.map((topic) => acknowledgements.get(topic)).find((each) => each && each.at > toldAt);
}

/** Whether a trouble that is no longer found is known to be over. */
function isOver(known: Trouble, { checks, findings, now, watchingSince }: Round): boolean {
  if (known.checks?.some((check) => checks.failed.includes(check))) return false;
  const ofItsFlows = findings.filter(({ flow }) => flow !== null && known.flows.includes(flow));
  const has = (...codes: string[]) => ofItsFlows.some(({ code }) => codes.includes(code));
  // Jobs that ran out of attempts fail no more, and nothing has been mended.
  if (known.code === 'failing') return !has('dead-letters');
  if (!PASSING.includes(known.code)) return true;
  if (SYMPTOMS.includes(known.code) && has('no-worker', 'held', 'failing')) return false;
  // After a restart the last minute's counts are empty, whatever the state of things.
  return now - (known.goneAt ?? now) >= STAYS_AWAY_MS && now - watchingSince >= LASTS_MS;
}

/** Undefined if there is nothing new to say. */
function titleOfNews(trouble: Trouble, known: Trouble | undefined, round: Round): Text | undefined {
  const { title } = trouble;
  if (known?.toldAt === undefined) return round.now - trouble.since >= tellAfterMs(trouble) ? title : undefined;
  if (trouble.needsPerson && !known.needsPerson) return say('alert.worse', { title });
  const isWorse = trouble.isCritical && known.isCritical === false;
  const hasSpread = trouble.flows.some((flow) => !known.flows.includes(flow));
  if (isWorse || hasSpread || acknowledgementSince(known, round)) return title;
  const isReminder = trouble.code === 'dead-letters' && round.now - known.toldAt >= DAY;
  return isReminder ? say('alert.reminder', { title }) : undefined;
}

/** Decides what to say about the findings of one round. A notice is never told. */
export function review(before: Troubles, round: Round): { troubles: Troubles; messages: Message[] } {
  const { checks, now, ownerOf } = round;
  const groups = groupsOf(before, round);
  const troubles: Troubles = {};
  const messages: Message[] = [];
  for (const [key, known] of Object.entries(before)) {
    if (groups.has(key) || known.toldAt === undefined) continue;
    const acknowledgement = acknowledgementSince(known, round);
    if (acknowledgement) messages.push(acknowledged(known, acknowledgement));
    else if (isOver(known, round)) messages.push(cleared(known, now));
    else troubles[key] = { ...known, goneAt: known.goneAt ?? now };
  }
  for (const [key, group] of groups) {
    const known = before[key];
    const began = known?.toldAt === undefined ? group[0]?.since : undefined;
    const trouble: Trouble = (troubles[key] = {
      ...troubleOf(group, ownerOf(group[0] as Finding), began ?? known?.since ?? now),
      toldAt: known?.toldAt,
      checks: [...new Set(group.flatMap((finding) => checks.of.get(finding) ?? []))],
      needsPerson: group.some(({ needsPerson }) => needsPerson),
      isCritical: group.some(({ severity }) => severity === 'critical'),
      topics: group.filter(({ id }) => id).map(topicOf),
    });
    const title = titleOfNews(trouble, known, round);
    if (title === undefined) continue;
    trouble.toldAt = now;
    messages.push(raised(trouble, group, title));
  }
  return { troubles, messages };
}
