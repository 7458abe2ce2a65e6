import { type Host, type Refloat, type RefloatOptions, createRefloat } from '../index.ts';
import { withHints } from './hints.ts';
import { loadModules } from './modules.ts';
import { storeLocation } from './outline.ts';
import { type Config, readConfig } from './read.ts';

/** Hands a config to the library in the form that it takes. Mistakes name the file and line. */
export async function useConfig<T>(
  config: Config,
  use: (options: RefloatOptions, host: Host) => Promise<T>,
): Promise<T> {
  const { options, baseDir, path, hash, secrets, environment } = config;
  const configuredStore = options.store === ':memory:' ? options.store : storeLocation(config);
  const file = { path, hash, currentHash: () => readConfig(path, []).hash, flows: config.written.flows };
  try {
    await loadModules(options, baseDir);
    return await use(options, { baseDir, secrets, environment, config: file, configuredStore });
  } catch (error) {
    throw config.explain(withHints(error, options));
  }
}

/** The library's Refloat for a config file. */
export function openConfig(config: Config, overrides: RefloatOptions = {}, host: Host = {}): Promise<Refloat> {
  return useConfig(config, (options, own) => createRefloat({ ...options, ...overrides }, { ...own, ...host }));
}
