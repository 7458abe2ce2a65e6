import type { Finding, Severity } from '../core/finding.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import type { Counts } from '../store/ops/tallies.ts';
import { LATELY_MS, REFUSALS, type RelayStatus } from './status.ts';

/** A link that drops for less is not worth an alert. */
const AWAY_MS = 2 * MINUTE;
const BEHIND_MS = 15 * MINUTE;
const FILLING = 0.8;

export interface Observed {
  name: string;
  status: RelayStatus;
  /** Its counts of the last minutes. */
  lately: Counts;
  now: number;
}

type Rule = (observed: Observed, flow: string) => Pick<Finding, 'evidence' | 'advice'> | undefined;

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

function howToMakeRoom({ openLetters }: RelayStatus, flow: string): Text {
  return paragraph(say('relay.makeRoom'), openLetters > 0 && say('relay.closeLetters', { flow }));
}

const full: Rule = ({ status, lately: { full = 0 } }, flow) =>
  full > 0
    ? {
        evidence: paragraph(say('relay.full', { requests: full, withinMs: LATELY_MS }), holding(status)),
        advice: paragraph(say('relay.full.advice'), howToMakeRoom(status, flow)),
      }
    : undefined;

const dropping: Rule = ({ status, lately: { dropped = 0, bytesDropped = 0 } }, flow) =>
  dropped > 0
    ? {
        evidence: paragraph(
          say('relay.dropping', { count: dropped, bytes: bytesDropped, withinMs: LATELY_MS }),
          holding(status),
        ),
        advice: howToMakeRoom(status, flow),
      }
    : undefined;

const filling: Rule = ({ status, lately }, flow) => {
  const { usedBytes, roomBytes, waiting, openLetters } = status;
  if (roomBytes === null || lately.full || lately.dropped || waiting + openLetters === 0) return undefined;
  if (usedBytes < FILLING * (usedBytes + roomBytes)) return undefined;
  return { evidence: paragraph(holding(status), fitting(status)), advice: howToMakeRoom(status, flow) };
};

const away: Rule = ({ status, now }) => {
  const hold = status.holds.find(({ name }) => name === 'breaker');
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

const refusing: Rule = ({ lately }) => {
  const kinds = REFUSALS.filter((kind) => kind !== 'full').flatMap((kind) => {
    const count = lately[kind] ?? 0;
    return count > 0 ? [say(`relay.refusing.${kind}`, { count })] : [];
  });
  if (kinds.length === 0) return undefined;
  return { evidence: say('relay.refusing', { withinMs: LATELY_MS, kinds }), advice: say('relay.refusing.advice') };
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
  ['relay-refusing', 'warning', refusing],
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
