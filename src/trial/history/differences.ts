// The fields in which two bodies differ, and what those come to over many jobs.
import { Total } from '../../core/decimal.ts';
import { isRecord, jsonAt, parseJson } from '../../core/json.ts';
import type { FieldChange, FieldSummary } from './types.ts';

type Holder = Record<string | number, unknown>;

const jsonOf = (holder: Holder, name: string | number) => (Object.hasOwn(holder, name) ? jsonAt(holder, name) : null);

function compareAt(before: Holder, after: Holder, name: string | number, field: string, found: FieldChange[]): void {
  const old = Object.hasOwn(before, name) ? before[name] : undefined;
  const fresh = Object.hasOwn(after, name) ? after[name] : undefined;
  if (isRecord(old) && isRecord(fresh)) {
    for (const inner of new Set([...Object.keys(old), ...Object.keys(fresh)]))
      compareAt(old, fresh, inner, field ? `${field}.${inner}` : inner, found);
  } else if (Array.isArray(old) && Array.isArray(fresh)) {
    for (let at = 0; at < Math.max(old.length, fresh.length); at++)
      compareAt(old as unknown as Holder, fresh as unknown as Holder, at, `${field}[${at}]`, found);
  } else {
    const change = { field, before: jsonOf(before, name), after: jsonOf(after, name) };
    if (change.before !== change.after) found.push(change);
  }
}

/** The order of fields and the layout do not count. `19.90`, `19.9` and `"19.90"` all differ. */
export function fieldChanges(before: string, after: string): FieldChange[] {
  if (before === after) return [];
  const found: FieldChange[] = [];
  try {
    compareAt(parseJson(`[${before}]`) as Holder, parseJson(`[${after}]`) as Holder, 0, '', found);
    return found;
  } catch {
    return [{ field: '', before, after }];
  }
}

export const withoutPlaces = (field: string) => field.replace(/\[\d+\]/g, '').replace(/^\./, '');

interface FieldTotals {
  jobs: number;
  /** Undefined once a value has been no amount. */
  sums: { before: Total; after: Total } | undefined;
}

/** An absent value adds nothing. Digits are added as they are written, to keep their decimals. */
const addTo = (total: Total, json: string | null) => json === null || total.add(json.replace(/^"(.*)"$/, '$1'));

export class FieldTally {
  readonly #tallies = new Map<string, FieldTotals>();

  add(changesOfJob: FieldChange[]): void {
    for (const [field, changes] of Map.groupBy(changesOfJob, (change) => withoutPlaces(change.field))) {
      const tally = this.#tallies.getOrInsertComputed(field, () => ({
        jobs: 0,
        sums: { before: new Total(), after: new Total() },
      }));
      tally.jobs++;
      for (const { before, after } of changes) {
        const { sums } = tally;
        if (sums && !(addTo(sums.before, before) && addTo(sums.after, after))) tally.sums = undefined;
      }
    }
  }

  summaries(): FieldSummary[] {
    return Array.from(this.#tallies, ([field, { jobs, sums }]) => ({
      field,
      jobs,
      sum: sums ? { before: String(sums.before), after: String(sums.after) } : null,
    })).sort((a, b) => b.jobs - a.jobs);
  }
}
