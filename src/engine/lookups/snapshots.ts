import { stringifyJson } from '../../core/json.ts';
import { DAY, HOUR } from '../../core/units.ts';
import type { Chore, Engine } from '../model.ts';
import type { ConfiguredLookup } from './lookup.ts';
import { SNAPSHOT_STATE, snapshotKind } from './preload.ts';

/** Long enough for a config that is changed back, or that another process has not reloaded yet. */
const KEPT_UNUSED_MS = 7 * DAY;

/** The look-ups that have a snapshot in the store, and when a load was last tried. */
async function storedSnapshots({ store, lookups }: Engine) {
  const notes = await store.listRecords('note', { prefix: 'lookup:' });
  return notes.flatMap(({ id, at }) => {
    if (!id.endsWith(`/${SNAPSHOT_STATE}`)) return [];
    const name = id.slice('lookup:'.length, id.lastIndexOf('/'));
    const isUsed = (lookups.get(name) as ConfiguredLookup | undefined)?.parts.preload !== undefined;
    return { name, at, isUsed };
  });
}

async function dropUnused(engine: Engine, signal: AbortSignal): Promise<void> {
  const { store } = engine;
  const before = (await store.now()) - KEPT_UNUSED_MS;
  for (const { name, at, isUsed } of await storedSnapshots(engine)) {
    if (isUsed || at >= before) continue;
    const notes = store.notes(`lookup:${name}`);
    // Half a snapshot must not pass for a loaded one.
    await notes.set(SNAPSHOT_STATE, {});
    while ((await store.deleteRecords(snapshotKind(name), { before })) > 0) signal.throwIfAborted();
    await notes.set(SNAPSHOT_STATE, undefined);
  }
}

/** Deletes the snapshots that have left the config. It takes no lease, since it rarely has anything to write. */
export function snapshotUpkeep(engine: Engine): Chore {
  return { name: 'snapshots', everyMs: HOUR, everywhere: true, run: (signal) => dropUnused(engine, signal) };
}

/** The keys of each snapshot's rows that `matches` finds something in. */
export async function searchSnapshots(engine: Engine, matches: (stored: string) => boolean) {
  const found = [];
  for (const { name, isUsed } of await storedSnapshots(engine)) {
    const page = (after?: string) => engine.store.listRecords(snapshotKind(name), { after });
    const keys: string[] = [];
    for (let rows = await page(); rows.length > 0; rows = await page(rows.at(-1)?.id))
      keys.push(...rows.filter(({ id, data }) => matches(id) || matches(stringifyJson(data))).map(({ id }) => id));
    if (keys.length > 0) found.push({ name, isUsed, keys });
  }
  return found;
}
