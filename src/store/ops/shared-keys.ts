import { compareVersions } from '../../core/version.ts';
import { HOLDER } from '../tables.ts';
import type { Tx } from '../tx.ts';
import type { Arrival } from './arrival.ts';
import { readExtra } from './rows.ts';

// `latest` flows that write to one destination share each key's version.

export interface Newest {
  job: number;
  version: string;
}

const isNewer = (version: string, than: Newest | undefined) => !than || compareVersions(version, than.version) > 0;

/** For each key, the newest version among the other flows that share it. */
export async function newestElsewhere(tx: Tx, flow: string, keys: string[]): Promise<Map<string, Newest>> {
  const newest = new Map<string, Newest>();
  for (const other of tx.policy(flow).sharers ?? []) {
    if (other === flow) continue;
    const ids = await tx.dialect.keys.find(other, keys, HOLDER);
    const rows = await tx.tuples<[number, string, string | null]>(
      'select id, key, extra from jobs where id = any(?)',
      ids,
    );
    for (const [job, key, extra] of rows) {
      const { version } = readExtra(extra);
      if (version !== undefined && isNewer(version, newest.get(key))) newest.set(key, { job, version });
    }
  }
  return newest;
}

/** The job that has a newer version than this one, if there is any. */
export function overtakerOf(version: string | undefined, newest: Newest | undefined): number | undefined {
  return version !== undefined && newest && compareVersions(version, newest.version) < 0 ? newest.job : undefined;
}

/** Marks the arrivals that another flow has overtaken, in the store or earlier in the same batch. */
export async function markOvertaken(tx: Tx, arrivals: Arrival[]): Promise<void> {
  const shared = arrivals.filter(({ policy, entry, lane }) => policy.sharers && entry.version !== undefined && lane);
  for (const [flow, ofFlow] of Map.groupBy(shared, ({ entry }) => entry.flow)) {
    const newest = await newestElsewhere(tx, flow, [...new Set(ofFlow.map(({ entry }) => entry.key))]);
    for (const arrival of ofFlow)
      arrival.overtakenBy = overtakerOf(arrival.entry.version, newest.get(arrival.entry.key));
  }
  const inBatch = new Map<string | null, Newest>();
  for (const arrival of shared) {
    const version = arrival.entry.version as string;
    arrival.overtakenBy ??= overtakerOf(version, inBatch.get(arrival.lane));
    if (isNewer(version, inBatch.get(arrival.lane))) inBatch.set(arrival.lane, { job: arrival.id, version });
  }
}
