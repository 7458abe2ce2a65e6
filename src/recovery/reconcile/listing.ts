import { parseJson, stringifyJson } from '../../core/json.ts';
import type { Found } from '../../engine/ledger/find.ts';
import { hasNeighbours, keepOwnRecords } from '../../engine/ledger/own-records.ts';
import type { Joined, KeyJoin } from '../../io/join/index.ts';
import { destinationRecords } from './destination-end.ts';
import type { Reading } from './reading.ts';

/** Late and replayed work lands after the window, so the destination is read from here until now. */
export const listingStart = ({ window, settings }: Reading) => window.from && window.from - settings.marginMs;

/** Adds the destination to the join. Records that may be a neighbour's go in whole, for `packOwn`. */
export async function readDestination(reading: Reading, join: KeyJoin): Promise<void> {
  const { comparer, signal } = reading;
  const staysWhole = hasNeighbours(reading.flow);
  for await (const { keys, records } of destinationRecords(reading, { from: listingStart(reading) }, signal)) {
    for (let at = 0; at < keys.length; at++) {
      const packed = staysWhole ? stringifyJson(records[at]) : comparer.pack('right', records[at]);
      join.add('right', keys[at] as string, typeof packed === 'string' ? packed : await packed);
    }
    comparer.read.destination += keys.length;
    reading.onProgress?.({ stage: 'destination', records: comparer.read.destination });
  }
}

export function packRecords({ comparer }: Reading, records: unknown[]): Promise<string[]> {
  return Promise.all(records.map(async (record) => comparer.pack('right', record)));
}

/** Leaves each key only the records that are this flow's own. */
export async function packOwn(reading: Reading, groups: Joined[]): Promise<void> {
  if (!hasNeighbours(reading.flow)) return;
  const found = new Map<string, Found>(
    groups.map(({ key, right }) => [key, { records: right.map((json) => parseJson(json)) }]),
  );
  await keepOwnRecords(reading.engine, reading.flow, found, { isAll: true, scopes: reading.scopes });
  for (const group of groups) group.right = await packRecords(reading, found.get(group.key)?.records ?? []);
}
