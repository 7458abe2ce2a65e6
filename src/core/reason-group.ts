import type { Cause } from './job.ts';
import { digestOf } from './key.ts';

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

/** A short name for the dead letters that share a cause and a masked reason. */
export function groupOf(cause: Cause, reason: string): string {
  return `${cause}-${digestOf(maskReason(reason)).slice(0, 6)}`;
}
