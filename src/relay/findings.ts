import type { Finding, Severity } from '../core/finding.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import type { Counts } from '../store/ops/tallies.ts';
import { LATELY_MS, lostAs, REFUSALS, type Refusal, type RelayStatus } from './status.ts';

/** A link that drops for less is not worth an alert. */
const AWAY_MS = 2 * MINUTE;
const BEHIND_MS = 15 * MINUTE;
const FILLING = 0.8;
/** A batch may take up half of the room, so one can be pushed back from about here on. */
const LEAST_WHEN_FULL = 0.45;

export interface Observed {
  name: string;
  status: RelayStatus;
  /** Its counts of the last minutes, and of all time. */
  lately: Counts;
  totals: Counts;
  /** The part of `usedBytes` that gives way to new data. */
  yieldingBytes: number;
  now: number;
}

type Words = Pick<Finding, 'evidence' | 'advice'> & Partial<Pick<Finding, 'severity' | 'subject' | 'loss' | 'mark'>>;
type Rule = (observed: Observed, flow: string) => Words | undefined;

function holding({ usedBytes, maxBytes, letterBytes, roomBytes }: RelayStatus): Text {
  const isDiskShort = usedBytes + (roomBytes ?? 0) < (maxBytes ?? 0);
  return paragraph(
    say('relay.holds', { usedBytes, maxBytes: maxBytes ?? 0, letterBytes }),
    isDiskShort && say('relay.diskIsShort', { roomBytes: roomBytes ?? 0 }),
  );
}

function fitting({ outageFitsMs }: RelayStatus): Text | false {
  return outageFitsMs !== null && say('relay.stillFits', { ms: outageFitsMs });
}

function howToMakeRoom({ status, yieldingBytes }: Observed, flow: string): Text {
  const lettersKeepRoom = status.openLetters > 0 && yieldingBytes === 0;
  return paragraph(say('relay.makeRoom'), lettersKeepRoom && say('relay.closeLetters', { flow }));
}

/** How much of its room new data cannot have. */
function takenShare({ status: { usedBytes, roomBytes, waiting, running, openLetters }, yieldingBytes }: Observed) {
  if (roomBytes === null || waiting + running + openLetters === 0) return 0;
  return (usedBytes - yieldingBytes) / (usedBytes + roomBytes);
}

function isFull(observed: Observed): boolean {
  const isDraining = observed.status.holds.length === 0;
  return (observed.lately.full ?? 0) > 0 && takenShare(observed) >= (isDraining ? FILLING : LEAST_WHEN_FULL);
}

const full: Rule = (observed, flow) => {
  if (!isFull(observed)) return undefined;
  const pushedBack = say('relay.full', { requests: observed.lately.full ?? 0, withinMs: LATELY_MS });
  return {
    evidence: paragraph(pushedBack, holding(observed.status)),
    advice: paragraph(say('relay.full.advice'), howToMakeRoom(observed, flow)),
  };
};

/** Nothing brings dropped data back, so this stands until a person acknowledges it. */
const dropping: Rule = ({ totals: { dropped = 0, lettersDropped = 0, bytesDropped = 0 } }, flow) => {
  if (dropped === 0) return undefined;
  const areAllLetters = lettersDropped === dropped;
  return {
    severity: areAllLetters ? 'warning' : 'critical',
    loss: 'gone',
    mark: dropped,
    evidence: paragraph(
      say('relay.dropping', { count: dropped, bytes: bytesDropped }),
      lettersDropped > 0 && say('relay.dropping.letters', { count: lettersDropped }),
    ),
    advice: areAllLetters ? say('relay.dropping.mendSender', { flow }) : say('relay.dropping.advice'),
  };
};

const filling: Rule = (observed, flow) => {
  if (isFull(observed) || takenShare(observed) < FILLING) return undefined;
  const { status } = observed;
  return { evidence: paragraph(holding(status), fitting(status)), advice: howToMakeRoom(observed, flow) };
};

const away: Rule = ({ status, now }) => {
  const hold = status.holds.find(({ name }) => name === 'breaker' || name === 'retry-after');
  if (!hold || now - hold.since < AWAY_MS || status.waiting + status.running === 0) return undefined;
  const held = say('relay.held', { ms: now - hold.since, reason: hold.reason ?? '' });
  return { evidence: paragraph(held, holding(status), fitting(status)), advice: say('relay.held.advice') };
};

const behind: Rule = ({ status: { holds, oldestAgeMs, drainsInMs, workers, inPerSecond, outPerSecond } }) =>
  holds.length === 0 && workers > 0 && drainsInMs === null && outPerSecond > 0 && (oldestAgeMs ?? 0) > BEHIND_MS
    ? {
        evidence: say('relay.behind', { ageMs: oldestAgeMs ?? 0, arrive: inPerSecond, leave: outPerSecond }),
        advice: say('relay.behind.advice'),
      }
    : undefined;

const letters: Rule = ({ status: { openLetters } }, flow) =>
  openLetters > 0
    ? { evidence: say('relay.letters', { count: openLetters }), advice: say('relay.letters.advice', { flow }) }
    : undefined;

function refusalsIn(countOf: (kind: Refusal) => number): Text[] {
  return REFUSALS.filter((kind) => kind !== 'full').flatMap((kind) =>
    countOf(kind) > 0 ? [say(`relay.refusing.${kind}`, { count: countOf(kind) })] : [],
  );
}

const refusingForNow: Rule = ({ lately }) => {
  const kinds = refusalsIn((kind) => (lately[kind] ?? 0) - (lately[lostAs(kind)] ?? 0));
  if (kinds.length === 0) return undefined;
  return { evidence: say('relay.refusing', { withinMs: LATELY_MS, kinds }), advice: say('relay.refusing.advice') };
};

/** Neither time nor another sender's success brings that data back, so this stands until a person acknowledges it. */
const refusedForGood: Rule = ({ totals }, flow) => {
  const lost = (kind: Refusal) => totals[lostAs(kind)] ?? 0;
  const mark = REFUSALS.reduce((sum, kind) => sum + lost(kind), 0);
  if (mark === 0) return undefined;
  return {
    subject: `${flow}/lost`,
    loss: 'gone',
    mark,
    evidence: say('relay.refusedForGood', { kinds: refusalsIn(lost) }),
    advice: paragraph(say('relay.refusing.advice'), say('relay.refusedForGood.advice')),
  };
};

const removed: Rule = ({ name, status: { isConfigured, waiting, backlogBytes } }) =>
  !isConfigured && waiting > 0
    ? {
        evidence: say('relay.removed', { count: waiting, bytes: backlogBytes }),
        advice: say('relay.removed.advice', { name }),
      }
    : undefined;

const RULES: [code: string, Severity, Rule][] = [
  ['relay-full', 'critical', full],
  ['relay-dropping', 'critical', dropping],
  ['relay-filling', 'warning', filling],
  ['relay-held', 'warning', away],
  ['relay-behind', 'warning', behind],
  ['relay-dead-letters', 'warning', letters],
  ['relay-refusing', 'warning', refusedForGood],
  ['relay-refusing', 'warning', refusingForNow],
  ['relay-removed', 'warning', removed],
];

/** What is going wrong with one relay. */
export function findingsOf(observed: Observed): Finding[] {
  const flow = RELAY_PREFIX + observed.name;
  return RULES.flatMap(([code, severity, rule]) => {
    const words = rule(observed, flow);
    return words ? [{ code, severity, flow, ...words }] : [];
  });
}
