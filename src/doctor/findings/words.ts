import { clip } from '../../core/key.ts';
import { formatDuration, plural } from '../../core/units.ts';
import type { WorkerInfo } from '../../store/ops/workers.ts';
import type { TimePart, TimeUse } from '../time-use.ts';

const LONGEST_REASON = 200;
const LEAST_SHARE_SHOWN = 0.1;
const MOST_PARTS_SHOWN = 4;

export const percent = (share: number) => `${Math.round(share * 100)}%`;

export const ago = (now: number, at: number) => formatDuration(Math.max(0, now - at));

/** Outside text as one short sentence. */
export const sentence = (text: string) =>
  `${clip(text.replace(/\s+/g, ' ').trim(), LONGEST_REASON).replace(/\.$/, '')}.`;

export function waitingText(count: number, ageMs = 0): string {
  if (count === 0) return 'No job is waiting.';
  return `${plural(count, 'job is', 'jobs are')} waiting${ageMs > 0 ? `, the oldest for ${formatDuration(ageMs)}` : ''}.`;
}

export function workerNames(workers: WorkerInfo[]): string {
  const names = workers.slice(0, 3).map(({ host, pid }) => `${host} pid ${pid}`);
  return names.join(', ') + (workers.length > names.length ? ` and ${workers.length - names.length} more` : '');
}

export function mainParts({ parts }: TimeUse): TimePart[] {
  return parts.filter(({ share }) => share >= LEAST_SHARE_SHOWN).slice(0, MOST_PARTS_SHOWN);
}

/** Such as `Attempts take 2s: 70% in prices.example (HTTP), 28% in "view".` */
export function timeText(use: TimeUse): string {
  const parts = mainParts(use).map(({ name, share }) => `${percent(share)} in ${name}`);
  return `Attempts take ${formatDuration(use.meanMs)}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}.`;
}

/** Joins sentences, of which some may not apply. */
export const prose = (...sentences: (string | false | undefined)[]) => sentences.filter(Boolean).join(' ');
