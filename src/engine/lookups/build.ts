import type { z } from 'zod';
import { CONNECTOR_NAMES, connectorsWith, createRole } from '../../connectors/registry.ts';
import { type OptionPath, OptionsError } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';
import type { ConnectorContext, Roles } from '../../core/ports/connector.ts';
import type { LookupSource, Reader } from '../../core/ports/reader.ts';
import { parseOptions } from '../../core/schema.ts';
import { withCall } from '../../io/call.ts';
import type { Chore, Engine } from '../model.ts';
import { Loader } from './loader.ts';
import { ConfiguredLookup, type Fallback } from './lookup.ts';
import {
  type FallbackFunction,
  type FetchFunction,
  type ReadFunction,
  type SourceSettings,
  fallbackSchema,
  lookupSchema,
  preloadSchema,
} from './options.ts';
import { Preload } from './preload.ts';
import { Resync } from './resync.ts';

const FUNCTION_BATCH_SIZE = 100;
const PAGE_SIZE = 1000;
const RECOVER_EVERY_MS = 2000;

interface Section<Settings> {
  settings: Settings;
  connector: { name: string; options: unknown } | undefined;
  path: OptionPath;
}

const mistake = (path: OptionPath, message: string, hint?: string) => new OptionsError([{ path, message, hint }]);

/** Parts a group of settings from the connector that stands among them. */
function readSection<T extends z.ZodType>(engine: Engine, schema: T, given: unknown, path: OptionPath) {
  const entries = Object.entries(isRecord(given) ? given : {});
  const isConnector = ([name]: [string, unknown]) =>
    CONNECTOR_NAMES.includes(name) || Object.hasOwn(engine.connectors, name);
  const own = isRecord(given) ? Object.fromEntries(entries.filter((entry) => !isConnector(entry))) : given;
  const [connector, second] = entries.filter(isConnector).map(([name, options]) => ({ name, options }));
  if (second)
    throw mistake([...path, second.name], `Both "${connector?.name}" and "${second.name}" are given.`, 'Keep one.');
  return { settings: parseOptions(schema, own, path), connector, path } satisfies Section<z.output<T>>;
}

/** The section's connector, or else what the user's own function makes. */
async function roleOf<Name extends 'lookup' | 'reader'>(
  engine: Engine,
  { connector, path }: Section<unknown>,
  wanted: { role: Name; own: Roles[Name] | undefined; context: ConnectorContext },
): Promise<Roles[Name] | undefined> {
  if (!connector) return wanted.own;
  const { name, options } = connector;
  if (wanted.own) throw mistake([...path, name], `Both a function and "${name}" are given.`, 'Keep one.');
  const made = await createRole(
    { connector: name, role: wanted.role, options, path: [...path, name], own: engine.connectors },
    wanted.context,
  );
  engine.onClose(() => made.close?.());
  return made;
}

async function nothingToRead(path: OptionPath, role: keyof Roles, others: string): Promise<OptionsError> {
  const hint = `Add one of: ${(await connectorsWith(role)).join(', ')}, ${others}.`;
  return mistake(path, 'This does not say where the values come from.', hint);
}

function sourceOf(fetch: FetchFunction, batchSize = FUNCTION_BATCH_SIZE): LookupSource {
  return {
    batchSize,
    async fetch(keys, { signal }) {
      const values: unknown = await fetch([...keys], { signal });
      if (!isRecord(values)) throw new TypeError('`fetch` must return a Map, or an object with a field per key.');
      const entries = values instanceof Map ? [...(values as Map<unknown, unknown>)] : Object.entries(values);
      return new Map(entries.map(([key, value]) => [toKey(key) ?? '', value]));
    },
  };
}

function readerOf(read: ReadFunction): Reader {
  return {
    windowed: false,
    async *read(_window, { signal }) {
      const records: unknown[] = [];
      for await (const record of await read({ signal })) {
        if (records.push(record) === PAGE_SIZE) yield { records: records.splice(0) };
      }
      yield { records };
    },
  };
}

async function buildLoader(engine: Engine, name: string, section: Section<SourceSettings>) {
  const { settings, path } = section;
  const { fetch, batchSize, timeout, connectTimeout } = settings;
  if (batchSize !== undefined && section.connector)
    throw mistake(
      [...path, 'batchSize'],
      'This belongs to the connector.',
      `Move it under \`${section.connector.name}\`.`,
    );
  const context = engine.contextFor(`lookup:${name}`, { timeoutMs: timeout, connectTimeoutMs: connectTimeout });
  const source = await roleOf(engine, section, { role: 'lookup', own: fetch && sourceOf(fetch, batchSize), context });
  return source && new Loader(engine, name, source, settings);
}

async function buildFallback(engine: Engine, name: string, given: unknown, lookup: Section<SourceSettings>) {
  const path = [...lookup.path, 'fallback'];
  if (typeof given === 'function') {
    const limits = { timeoutMs: lookup.settings.timeout, clock: engine.clock };
    const get = (key: string) =>
      withCall(limits, async ({ signal }) => await (given as FallbackFunction)(key, { signal }));
    return { timeoutMs: limits.timeoutMs, get } satisfies Fallback;
  }
  if (!isRecord(given))
    throw mistake(
      path,
      'This must be another source, a value or a function.',
      'For a fixed value, write { value: 0 }.',
    );
  const section = readSection(engine, fallbackSchema, given, path);
  const loader = await buildLoader(engine, `${name}.fallback`, section);
  const { value } = section.settings;
  if (loader && value !== undefined)
    throw mistake([...path, 'value'], 'Both a source and a value are given.', 'Keep one.');
  if (!loader && value === undefined) throw await nothingToRead(path, 'lookup', 'value');
  return loader ?? ({ timeoutMs: 0, get: () => Promise.resolve(value) } satisfies Fallback);
}

async function buildPreload(engine: Engine, name: string, given: unknown, lookup: Section<SourceSettings>) {
  const section = readSection(engine, preloadSchema, given, [...lookup.path, 'preload']);
  const { settings, path } = section;
  const context = engine.contextFor(`lookup:${name}`, { timeoutMs: settings.timeout });
  const reader = await roleOf(engine, section, {
    role: 'reader',
    own: settings.read && readerOf(settings.read),
    context,
  });
  if (!reader) throw await nothingToRead(path, 'reader', 'read');
  return new Preload(engine, name, reader, { ...settings, digest: digestOf(stringifyJson(given)) });
}

export async function buildLookup(engine: Engine, name: string, given: unknown) {
  const section = readSection(engine, lookupSchema, given, ['lookups', name]);
  const { settings, path } = section;
  const live = await buildLoader(engine, name, section);
  const preload =
    settings.preload === undefined ? undefined : await buildPreload(engine, name, settings.preload, section);
  if (!live && !preload) throw await nothingToRead(path, 'lookup', 'fetch, preload');
  const fallback =
    settings.fallback === undefined ? undefined : await buildFallback(engine, name, settings.fallback, section);

  const resync = (fallback ?? preload) && new Resync(engine, name);
  const { fresh, timeout: timeoutMs } = settings;
  const lookup = new ConfiguredLookup(engine, name, { live, preload, fallback, resync, fresh, timeoutMs });
  const chores: Chore[] = [
    { name: `lookup:${name}`, everyMs: RECOVER_EVERY_MS, everywhere: true, run: (signal) => lookup.recover(signal) },
    ...(preload ? [preload.chore] : []),
  ];
  return { lookup, chores };
}
