import { resolve } from 'node:path';
import { isRecord } from '../core/json.ts';
import { FETCH_PREFIX, RELAY_PREFIX, type Outline } from '../engine/status.ts';
import { isPostgres } from '../store/index.ts';
import type { Config } from './read.ts';

const entries = (section: unknown) => Object.entries(isRecord(section) ? section : {});

export function storeLocation({ options: { store = 'refloat.db' }, baseDir }: Config): string {
  const location = typeof store === 'string' ? store : 'refloat.db';
  return isPostgres(location) ? location : resolve(baseDir, location);
}

/** The names in a config, read without checking it, so that `status` is quick and works while the file has a mistake. */
export function outlineOfConfig({ options }: Config): Outline {
  const flows = entries(options.flows).map(
    ([name, flow]) => [name, isRecord(flow) && typeof flow.to === 'string' ? flow.to : name] as const,
  );
  const relays = entries(options.relays).map(([name]) => [RELAY_PREFIX + name, RELAY_PREFIX + name] as const);
  const sources = entries(options.sources).filter(([, source]) => isRecord(source) && source.webhook);
  const fetches = sources
    .filter(([, source]) => isRecord(source) && source.fetch)
    .map(([name]) => [FETCH_PREFIX + name, FETCH_PREFIX + name] as const);
  return { flows: new Map([...flows, ...fetches, ...relays]), sources: sources.map(([name]) => name) };
}
