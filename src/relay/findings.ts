import type { Finding, Severity } from '../core/finding.ts';
import { MINUTE, formatDuration, formatSize, plural } from '../core/units.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import type { Counts } from '../store/ops/tallies.ts';
import { LATELY_MS, type RelayStatus } from './status.ts';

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

const LATELY = `in the last ${formatDuration(LATELY_MS)}`;
const batches = (count: number) => plural(count, 'batch', 'batches');

function holding({ usedBytes, maxBytes, letterBytes, roomBytes }: RelayStatus): string {
  const letters = letterBytes > 0 ? `, with ${formatSize(letterBytes)} of dead letters` : '';
  const isDiskShort = usedBytes + (roomBytes ?? 0) < (maxBytes ?? 0);
  const disk = isDiskShort ? ` The disk has room for only ${formatSize(roomBytes ?? 0)} more.` : '';
  return `It holds ${formatSize(usedBytes)} of ${formatSize(maxBytes ?? 0)}${letters}.${disk}`;
}

function fitting({ outageFitsMs }: RelayStatus): string {
  return outageFitsMs === null ? '' : ` Another ${formatDuration(outageFitsMs)} fits at the current rate.`;
}

function howToMakeRoom({ openLetters }: RelayStatus, flow: string): string {
  const letters = openLetters > 0 ? ` Replay or discard its dead letters: refloat dead groups ${flow}` : '';
  return `Bring the back end back, raise \`maxSize\`, or free some of the disk.${letters}`;
}

const full: Rule = ({ status, lately: { full = 0 } }, flow) =>
  full > 0
    ? {
        evidence: `It was full, and pushed back ${plural(full, 'request')} ${LATELY}. ${holding(status)}`,
        advice: `Senders keep that data only as long as their own buffers last. ${howToMakeRoom(status, flow)}`,
      }
    : undefined;

const dropping: Rule = ({ status, lately: { dropped = 0, bytesDropped = 0 } }, flow) =>
  dropped > 0
    ? {
        evidence: `It was full, and dropped its oldest ${batches(dropped)} (${formatSize(bytesDropped)}) ${LATELY}. ${holding(status)}`,
        advice: howToMakeRoom(status, flow),
      }
    : undefined;

const filling: Rule = ({ status, lately }, flow) => {
  const { usedBytes, roomBytes, waiting, openLetters } = status;
  if (roomBytes === null || lately.full || lately.dropped || waiting + openLetters === 0) return undefined;
  if (usedBytes < FILLING * (usedBytes + roomBytes)) return undefined;
  return { evidence: holding(status) + fitting(status), advice: howToMakeRoom(status, flow) };
};

const away: Rule = ({ status, now }) => {
  const hold = status.holds.find(({ name }) => name === 'breaker');
  if (!hold || now - hold.since < AWAY_MS || status.waiting + status.running === 0) return undefined;
  return {
    evidence: `The back end has taken nothing for ${formatDuration(now - hold.since)} (${hold.reason}). ${holding(status)}${fitting(status)}`,
    advice:
      'Check the link, the back end, and `to` and `auth`. The backlog is sent by itself once the back end answers.',
  };
};

const behind: Rule = ({ status: { holds, oldestAgeMs, drainsInMs, workers, inPerSecond, outPerSecond } }) =>
  holds.length === 0 && workers > 0 && drainsInMs === null && outPerSecond > 0 && (oldestAgeMs ?? 0) > BEHIND_MS
    ? {
        evidence: `Its backlog is ${formatDuration(oldestAgeMs ?? 0)} old and not shrinking: ${inPerSecond} batches a second arrive, and ${outPerSecond} leave.`,
        advice:
          'Batches go one at a time. Raise `rateLimit`, set `merge`, have senders make larger batches, or give each a relay.',
      }
    : undefined;

const letters: Rule = ({ status: { openLetters } }, flow) =>
  openLetters > 0
    ? {
        evidence: `The back end refused ${batches(openLetters)} for good.`,
        advice: `See why, then replay or discard them: refloat dead groups ${flow}`,
      }
    : undefined;

const refusing: Rule = ({ lately: { forged = 0, tooLarge = 0, unsupported = 0, unstored = 0 } }) => {
  const kinds = [
    forged > 0 && `${forged} without the token`,
    tooLarge > 0 && `${tooLarge} too large`,
    unsupported > 0 && `${unsupported} in a form that the back end might drop`,
    unstored > 0 && `${unstored} that the store could not take`,
  ].filter(Boolean);
  if (kinds.length === 0) return undefined;
  return {
    evidence: `It refused requests ${LATELY}: ${kinds.join(', ')}.`,
    advice: "Most senders drop a batch that is answered 4xx. Their logs and Refloat's give the reason.",
  };
};

const removed: Rule = ({ name, status: { isConfigured, waiting, backlogBytes } }) =>
  !isConfigured && waiting > 0
    ? {
        evidence: `It is no longer in the config, and ${batches(waiting)} (${formatSize(backlogBytes)}) were never sent.`,
        advice: `Put a relay named ${name} back until its backlog has gone out.`,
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
