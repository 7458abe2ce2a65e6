import type { Command } from 'commander';
import { type CommonFlags, addCommand, print, stopSignal } from '../command.ts';
import { withApp } from '../open.ts';
import { plain } from '../text.ts';

export function register(program: Command): void {
  addCommand(program, 'connect <api>', 'give Refloat consent to use an API, also where there is no browser').action(
    async (api: string, flags: CommonFlags) => {
      const { awaitConsent } = await import('../consent.ts');
      const details = await withApp(flags, async (app) => awaitConsent(await app.connect(api), stopSignal()));
      const extras = Object.entries(details).map(([name, value]) => plain(`${name}: ${value}`));
      print(flags, { api, connected: true, details }, () =>
        [`${api} is connected. Jobs that waited for it go on by themselves.`, ...extras].join('\n'),
      );
    },
  );
}
