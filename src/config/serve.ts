import { messageOf } from '../core/errors.ts';
import { inWords } from '../core/sentences/index.ts';
import type { Host, Refloat, StartOptions } from '../index.ts';
import { serve } from '../library/serve.ts';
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

/** Serves a config file. A reload that fails leaves the old config running. */
export async function serveConfig(path: string, options: StartOptions) {
  const host: Host = { check: async (wanted) => (await import('./check.ts')).checkConfig(path, wanted) };
  const first = readConfig(path);
  let app = await openToServe(first, host);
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
