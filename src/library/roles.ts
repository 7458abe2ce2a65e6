import { CONNECTOR_NAMES, connectorsWith, createRole } from '../connectors/registry.ts';
import { OptionsError, type OptionPath } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import type { ConnectorContext, Roles } from '../core/ports/connector.ts';
import type { Finder, Reader } from '../core/ports/reader.ts';
import { unknownSetting } from '../core/schema.ts';
import type { Engine } from '../engine/model.ts';
import type { FindFunction, ListFunction } from './options.ts';
import { mistake } from './schemas.ts';

const PAGE_SIZE = 1000;

/** Builds the one connector named in `given`. `besides` are the other settings that may stand next to it. */
export async function buildRole<Name extends keyof Roles>(
  engine: Engine,
  wanted: { role: Name; given: unknown; path: OptionPath; besides?: string[] },
  context: ConnectorContext,
): Promise<Roles[Name]> {
  const { role, given, path, besides = [] } = wanted;
  const names = Object.keys(isRecord(given) ? given : {}).filter((name) => !besides.includes(name));
  const stray = names.find((name) => !CONNECTOR_NAMES.includes(name) && !Object.hasOwn(engine.connectors, name));
  if (stray !== undefined) {
    throw new OptionsError([unknownSetting([...path, stray], [...(await connectorsWith(role)), ...besides])]);
  }
  const [connector, second] = names;
  if (connector === undefined) {
    const hint = `Add one of: ${(await connectorsWith(role)).join(', ')}.`;
    throw new OptionsError([{ path, kind: 'no-group', message: 'This does not say what to connect to.', hint }]);
  }
  if (second !== undefined)
    throw mistake([...path, second], `Both "${connector}" and "${second}" are given.`, 'Keep one.');

  const options = (given as Record<string, unknown>)[connector];
  const made = await createRole(
    { connector, role, options, path: [...path, connector], own: engine.connectors },
    context,
  );
  engine.onClose(() => (made as { close?(): Promise<void> }).close?.());
  return made;
}

function readerOf(list: ListFunction): Reader {
  const dateOf = (ms: number | undefined) => (ms === undefined ? undefined : new Date(ms));
  return {
    // A function that takes no argument cannot be heeding the window.
    windowed: list.length > 0,
    async *read({ from, to }, { signal }) {
      let records: unknown[] = [];
      for await (const record of await list({ from: dateOf(from), to: dateOf(to), signal })) {
        if (records.push(record) < PAGE_SIZE) continue;
        yield { records };
        records = [];
      }
      if (records.length > 0) yield { records };
    },
  };
}

export async function buildReader(
  engine: Engine,
  given: unknown,
  path: OptionPath,
  context: ConnectorContext,
  besides: string[] = [],
) {
  const list = isRecord(given) ? given.read : given;
  if (typeof list === 'function') return readerOf(list as ListFunction);
  return buildRole(engine, { role: 'reader', given, path, besides }, context);
}

export async function buildFinder(
  engine: Engine,
  given: unknown,
  path: OptionPath,
  context: ConnectorContext,
): Promise<Finder> {
  if (typeof given !== 'function') return buildRole(engine, { role: 'finder', given, path }, context);
  const finder: Finder = {
    async find(key, { signal }) {
      const found: unknown = await (given as FindFunction)(key, { signal });
      finder.givesAll ||= Array.isArray(found);
      return Array.isArray(found) ? (found as unknown[]) : found ? [found] : [];
    },
  };
  return finder;
}
