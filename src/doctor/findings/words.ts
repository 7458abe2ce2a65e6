import { clip } from '../../core/key.ts';
import { mapWords, say, type Sentence, type Text } from '../../core/sentences/index.ts';
import type { WorkerInfo } from '../../store/ops/workers.ts';
import type { TimePart, TimeUse } from '../time-use.ts';

const LONGEST_REASON = 200;
const LEAST_SHARE_SHOWN = 0.1;
const MOST_PARTS_SHOWN = 4;

export const ago = (now: number, at: number) => Math.max(0, now - at);

/** Outside text as one short sentence. */
export function quote(text: Text): Sentence {
  return say('doctor.quote', {
    text: mapWords(text, (words) => clip(words.replace(/\s+/g, ' ').trim(), LONGEST_REASON)),
  });
}

export function waitingText(jobs: number, ms = 0): Sentence {
  if (jobs === 0) return say('doctor.noneWaiting');
  return ms > 0 ? say('doctor.waitingFor', { jobs, ms }) : say('doctor.waiting', { jobs });
}

export function workerNames(workers: WorkerInfo[]): Text {
  const names = workers.slice(0, 3).map(({ host, pid }) => `${host} pid ${pid}`);
  const more = workers.length - names.length;
  return more > 0 ? say('health.andMore', { names, more }) : names.join(', ');
}

export function mainParts({ parts }: TimeUse): TimePart[] {
  return parts.filter(({ share }) => share >= LEAST_SHARE_SHOWN).slice(0, MOST_PARTS_SHOWN);
}

export const hasUnmeasuredTime = ({ unmeasured }: TimeUse) => unmeasured >= LEAST_SHARE_SHOWN;

/** Such as `Attempts take 2s: 70% in prices.example (HTTP), 28% in "view".` */
export function timeText(use: TimeUse): Sentence {
  const ms = use.meanMs;
  const parts = mainParts(use).map(({ name, share }) => say('doctor.shareIn', { share, part: name }));
  if (parts.length === 0) return say('doctor.attemptsTake', { ms });
  if (hasUnmeasuredTime(use)) parts.push(say('doctor.unmeasured', { share: use.unmeasured }));
  return say('doctor.attemptsTakeIn', { ms, parts });
}
