import { say, type Text } from '../../core/sentences/index.ts';
import { CHANGES, type FieldSummary, type HistoryTrial } from './types.ts';

const NAMED_FIELDS = 5;

function fieldText({ field, jobs: count, sum }: FieldSummary): Text {
  if (field === '') return say('history.differInBody', { count });
  return sum ? say('history.differInSum', { count, field, ...sum }) : say('history.differIn', { count, field });
}

export function summaryOf({ tried, same, uncompared, counts, fields }: Omit<HistoryTrial, 'summary'>): Text {
  if (tried === 0) return say('history.noJobs');
  const others = CHANGES.filter((change) => change !== 'differs').filter((change) => counts[change] > 0);
  const parts = [
    say('history.same', { count: same }),
    ...fields.slice(0, NAMED_FIELDS).map(fieldText),
    ...(fields.length > NAMED_FIELDS ? [say('history.moreFields', { count: fields.length - NAMED_FIELDS })] : []),
    ...others.map((change) => say(`history.${change}`, { count: counts[change] })),
    ...(uncompared > 0 ? [say('history.uncompared', { count: uncompared })] : []),
  ];
  return say('history.summary', { parts });
}
