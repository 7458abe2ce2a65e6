import type { Cause } from './job.ts';
import { digestOf } from './key.ts';
import { mapWords, type Text } from './sentences/index.ts';

/** A reason without the parts that differ from job to job. HTTP statuses stay, since they name the cause. */
export function maskReason(reason: string): string {
  return reason
    .slice(0, 400)
    .replace(/[\w.+-]{1,64}@[\w.-]{1,255}/g, '…')
    .replace(
      /(HTTP \d{3})|[\p{L}\p{N}_-]+(?:[.,:]\d+)*/gu,
      (word, status?: string) => status ?? (/\d/.test(word) && word !== 'n8n' ? '#' : word),
    )
    .replace(/\s+/g, ' ')
    .slice(0, 200);
}

/** What the reasons of a group have in common, without the count of attempts. */
export function patternOf(reason: Text): Text {
  const hasGivenUp = typeof reason !== 'string' && reason.$sentence === 'reason.gaveUp';
  return mapWords(hasGivenUp ? (reason.params?.reason as Text) : reason, maskReason);
}

/** A short name for the dead letters that share a cause and a masked reason. */
export function groupOf(cause: Cause, reason: string): string {
  return `${cause}-${digestOf(maskReason(reason)).slice(0, 6)}`;
}
