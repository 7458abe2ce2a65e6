import { codeOf, messageOf } from '../core/errors.ts';
import { inWords } from '../core/sentences/index.ts';
import type { Host, Refloat, StartOptions } from '../index.ts';
import { serve, tryServing } from '../library/serve.ts';
import { openConfig } from './open.ts';
import { storeLocation } from './outline.ts';
import { overriddenVariables } from './overrides.ts';
import { type Config, readConfig } from './read.ts';

async function openToServe(config: Config, host: Host): Promise<Refloat> {
  const warnings = new Set(overriddenVariables(config).map(({ evidence }) => inWords(evidence)));
  const app = await openConfig(config, {}, host);
  for (const text of warnings) app.engine.log.warn({}, text);
  return app;
}

/** A store is created only once the config has passed and its ports are free, since an empty one looks like a loss. */
async function openFirst(config: Config, host: Host, options: StartOptions): Promise<Refloat> {
  try {
    return await openToServe(config, { ...host, ifStoreMissing: 'refuse' });
  } catch (error) {
    if (codeOf(error) !== 'no_store') throw error;
  }
  const standIn = await openConfig(config, { log: 'silent' }, { ...host, ifStoreMissing() {} });
  await tryServing(standIn, options).finally(() => standIn.stop());
  return openToServe(config, host);
}

/** Serves a config file. A reload that fails leaves the old config running. */
export async function serveConfig(path: string, options: StartOptions) {
  const host: Host = { check: async (wanted) => (await import('./check.ts')).checkConfig(path, wanted) };
  const first = readConfig(path);
  let app = await openFirst(first, host, options);
  const serving = await serve(app, options).catch(async (error: unknown) => {
    await app.stop();
    throw error;
  });
  let reloading = Promise.resolve();

  async function reload(): Promise<void> {
    let next: Refloat | undefined;
    try {
      const config = readConfig(path);
      // A store that has gone must not be replaced by an empty one, nor its log. Another `store` is refused below.
      await app.engine.store.now();
      const isSameStore = storeLocation(config) === storeLocation(first);
      next = await openToServe(config, { ...host, ifStoreMissing: isSameStore ? 'refuse' : undefined });
      await serving.replace(next).catch((error: unknown) => {
        throw config.explain(error);
      });
      app = next;
      app.engine.log.info({ config: config.hash }, 'The config was reloaded');
    } catch (error) {
      app.engine.log.error(
        { reason: messageOf(error) },
        'The new config was refused, and the old one is still running',
      );
      await next?.stop().catch(() => {});
    }
  }

  return {
    urls: serving.urls,
    app: () => app,
    reload: () => (reloading = reloading.then(reload)),
    async stop() {
      await reloading;
      app.beforeClose = () => serving.close();
      await app.stop();
    },
  };
}
