import { type Connection, tryConnection } from '../doctor/index.js';
import type { Engine, Target } from '../engine/model.js';
import { RELAY_PREFIX } from '../engine/status.js';
import { tryStore } from './check-store.js';

type Part = [name: string, connects: Parameters<typeof tryConnection>[2] | undefined];

/** A finder or reader that came with the destination shares its credentials. */
function partsOf({ name, destination, finder, reader }: Target): Part[] {
  if (name.startsWith(RELAY_PREFIX)) return [[`relays.${name.slice(RELAY_PREFIX.length)}`, destination]];
  return [
    [`destinations.${name}`, destination],
    [`destinations.${name}.find`, finder === destination.finder ? undefined : finder],
    [`destinations.${name}.list`, reader === destination.reader ? undefined : reader],
  ];
}

/** Tries the store, the sources and the targets, all at once and without writing. */
export function tryConnections(engine: Engine, store: string, targets: Target[]): Promise<Connection[]> {
  const parts: Part[] = [
    ['store', { checkConnection: () => tryStore(store, engine.baseDir) }],
    ...[...engine.sources.values()].map(({ name, reader }): Part => [`sources.${name}.list`, reader]),
    ...targets.flatMap(partsOf),
  ];
  return Promise.all(parts.flatMap(([name, part]) => (part ? [tryConnection(engine, name, part)] : [])));
}
