import { once } from 'node:events';
import { type Command, Option } from 'commander';
import type { StartOptions } from '../../index.ts';
import { collectGarbageEarly } from '../../io/garbage.ts';
import { keepHeapSmall } from '../../io/heap.ts';
import { type CommonFlags, addCommand, print, stopSignal } from '../command.ts';
import { onHangUp } from '../hang-up.ts';
import { bold } from '../text.ts';

export function register(program: Command): void {
  addCommand(program, 'serve', 'receive and deliver until stopped; SIGHUP reloads the config')
    .addOption(
      new Option('--role <role>', 'only receive, or only deliver').choices(['all', 'intake', 'worker']).default('all'),
    )
    .action(async (flags: CommonFlags & StartOptions) => {
      const stop = stopSignal();
      keepHeapSmall();
      collectGarbageEarly();
      const { serveConfig } = await import('../../config/serve.ts');
      const server = await serveConfig(flags.config, flags);
      const terminalClosed = onHangUp(() => void server.reload());

      const { hooks, admin } = server.urls;
      const { sources, store, publicUrl } = server.app().engine;
      const receiving = hooks ? [...sources.values()].filter(({ sender }) => sender) : [];
      const webhooks = Object.fromEntries(receiving.map(({ name }) => [name, `${publicUrl}/hooks/${name}`]));
      print(
        flags,
        { listen: hooks ?? null, admin: admin ?? null, store: store.location, webhooks, pid: process.pid },
        () =>
          [
            bold(hooks ? `Refloat is listening on ${hooks}` : 'Refloat is delivering'),
            ...Object.entries(webhooks).map(([name, url]) => `  ${name}: POST ${url}`),
            ...(admin ? [`  Console: ${admin}`] : []),
            `  Store: ${store.location}`,
            `  To reload the config: kill -HUP ${process.pid}`,
          ].join('\n'),
      );

      if (!stop.aborted) await Promise.race([once(stop, 'abort'), terminalClosed]);
      if (!stop.aborted) server.app().engine.log.warn({}, 'Its terminal was closed, so Refloat is stopping');
      await server.stop();
    });
}
