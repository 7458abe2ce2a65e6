import type { Finding } from '../../core/finding.ts';
import type { Alert } from '../../core/ports/notifier.ts';
import { say, type Sentence, type Text } from '../../core/sentences/index.ts';
import { DAY, MINUTE, SECOND } from '../../core/units.ts';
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
const RESTART_MS = 15 * SECOND;
const MOST_LINES = 6;

function waitsOf(code: string): { tellMs: number; clearMs: number } {
  if (PASSING.includes(code)) return { tellMs: LASTS_MS, clearMs: STAYS_AWAY_MS };
  return { tellMs: code === 'no-worker' ? RESTART_MS : 0, clearMs: 0 };
}

function footer({ owner, since }: Trouble): Sentence {
  const time = new Date(since).toISOString().slice(0, 16).replace('T', ' ');
  return say('alert.footer', { time, owner: owner ?? say('alert.noOwner') });
}

export function troubleOf(findings: Finding[], owner: string | undefined, since: number): Trouble {
  const { code, subject } = findings[0] as Finding;
  const flows = [...new Set(findings.flatMap(({ flow }) => flow ?? []))];
  return { code, owner, flows, since, title: `${code}: ${flows.join(', ') || (subject ?? 'Refloat')}` };
}

export function raised(trouble: Trouble, findings: Finding[], title: Text = trouble.title): Message {
  const lines = findings
    .slice(0, MOST_LINES)
    .map(({ flow, evidence }) => (findings.length > 1 && flow ? say('alert.ofFlow', { flow, evidence }) : evidence));
  return {
    level: findings.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning',
    title,
    message: say('alert.message', { lines: [...lines, findings[0]?.advice ?? '', footer(trouble)] }),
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

/** The subject of a symptom is whatever takes the most time just now, so a flow stays with the trouble that it is in. */
function troubleKey(before: Troubles, { code, flow, subject }: Finding, owner: string | undefined): string {
  const isItsOwn = (known: Trouble) => known.code === code && known.flows.some((each) => each === flow);
  const known = SYMPTOMS.includes(code) ? Object.entries(before).find(([, each]) => isItsOwn(each)) : undefined;
  return known?.[0] ?? JSON.stringify([code, subject === undefined ? [flow] : subject, owner]);
}

/** Decides what to say about the findings of one round. A notice is never told. */
export function review(
  before: Troubles,
  round: { findings: Finding[]; checks: Provenance; now: number; ownerOf: (finding: Finding) => string | undefined },
): { troubles: Troubles; messages: Message[] } {
  const { findings, checks, now, ownerOf } = round;
  const held = new Set(findings.flatMap(({ code, flow }) => (code === 'held' ? flow : [])));
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const { code, severity, flow } = finding;
    const key = troubleKey(before, finding, ownerOf(finding));
    const isExplained = SYMPTOMS.includes(code) && held.has(flow) && before[key]?.toldAt === undefined;
    const isTold = code.startsWith('guard-') && !UNTOLD_BY_GUARD.includes(code);
    if (severity !== 'notice' && !isExplained && !isTold) groups.set(key, [...(groups.get(key) ?? []), finding]);
  }

  const troubles: Troubles = {};
  const messages: Message[] = [];
  for (const [key, known] of Object.entries(before)) {
    if (groups.has(key) || known.toldAt === undefined) continue;
    const goneAt = known.goneAt ?? now;
    if (known.checks?.some((check) => checks.failed.includes(check))) troubles[key] = known;
    else if (now - goneAt < waitsOf(known.code).clearMs) troubles[key] = { ...known, goneAt };
    else messages.push(cleared(known, now));
  }
  for (const [key, group] of groups) {
    const { since = now, toldAt, needsPerson: neededPerson } = before[key] ?? {};
    const trouble = (troubles[key] = {
      ...troubleOf(group, ownerOf(group[0] as Finding), since),
      toldAt,
      checks: [...new Set(group.flatMap((finding) => checks.of.get(finding) ?? []))],
      needsPerson: group.some(({ needsPerson }) => needsPerson),
    });
    const isDue = toldAt === undefined && now - since >= waitsOf(trouble.code).tellMs;
    const isReminder = toldAt !== undefined && trouble.code === 'dead-letters' && now - toldAt >= DAY;
    // Its first alert said that it would mend by itself.
    const isWorse = toldAt !== undefined && trouble.needsPerson && !neededPerson;
    if (!isDue && !isReminder && !isWorse) continue;
    trouble.toldAt = now;
    const { title } = trouble;
    messages.push(
      raised(trouble, group, isDue ? title : say(isReminder ? 'alert.reminder' : 'alert.worse', { title })),
    );
  }
  return { troubles, messages };
}
