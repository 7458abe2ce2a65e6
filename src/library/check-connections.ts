import { type Connection, tryConnection } from '../doctor/index.ts';
import type { Engine, ConfiguredDestination } from '../engine/model.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import { tryStore } from './check-store.ts';

type Part = [name: string, connects: Parameters<typeof tryConnection>[2] | undefined];

/** A finder or reader that came with the destination shares its credentials. */
function partsOf({ name, connector, finder, reader }: ConfiguredDestination): Part[] {
  if (name.startsWith(RELAY_PREFIX)) return [[`relays.${name.slice(RELAY_PREFIX.length)}`, connector]];
  return [
    [`destinations.${name}`, connector],
    [`destinations.${name}.find`, finder === connector.finder ? undefined : finder],
    [`destinations.${name}.list`, reader === connector.reader ? undefined : reader],
  ];
}

/** Tries the store, the sources and the destinations, all at once and without writing. */
export function tryConnections(
  engine: Engine,
  store: string,
  destinations: ConfiguredDestination[],
): Promise<Connection[]> {
  const parts: Part[] = [
    ['store', { checkConnection: () => tryStore(store, engine.baseDir) }],
    ...[...engine.sources.values()].map(({ name, reader }): Part => [`sources.${name}.list`, reader]),
    ...destinations.flatMap(partsOf),
  ];
  return Promise.all(parts.flatMap(([name, part]) => (part ? [tryConnection(engine, name, part)] : [])));
}
