import type { Chore, Engine } from '../model.ts';
import type { ConfiguredLookup } from './lookup.ts';
import { snapshotUpkeep } from './snapshots.ts';

export type { LookupOutage } from './loader.ts';

/** The name under which a worker reports the look-ups that it finds down. */
export const LOOKUP_REPORT = 'lookups';

export function lookupsOf(engine: Engine): Map<string, ConfiguredLookup> {
  return engine.lookups as Map<string, ConfiguredLookup>;
}

/** Puts the `lookups` section into `engine.lookups`. */
export async function createLookups(engine: Engine, section: Record<string, unknown>): Promise<{ chores: Chore[] }> {
  const chores = [snapshotUpkeep(engine)];
  if (Object.keys(section).length === 0) return { chores };
  const { buildLookup } = await import('./build.ts');
  for (const [name, given] of Object.entries(section)) {
    const built = await buildLookup(engine, name, given);
    engine.lookups.set(name, built.lookup);
    chores.push(...built.chores);
  }
  engine.reporters.set(LOOKUP_REPORT, () => [...lookupsOf(engine).values()].flatMap(({ outage }) => outage ?? []));
  return { chores };
}
