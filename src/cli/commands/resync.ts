import type { Command } from 'commander';
import { RefloatError } from '../../core/errors.ts';
import { plural } from '../../core/units.ts';
import { type CommonFlags, addCommand, confirm, print, stopSignal } from '../command.ts';
import { withApp } from '../open.ts';
import { progressLine } from '../progress.ts';

export function register(program: Command): void {
  addCommand(program, 'resync <flow>', "send every record of a latest flow's source again, behind live changes")
    .option('--yes', 'do not ask')
    .action(async (flow: string, flags: CommonFlags & { yes?: boolean }) => {
      const progress = progressLine();
      const resync = await withApp(flags, async (app) => {
        await confirm(flags, `Send every record of ${flow} again, changed or not?`);
        const onProgress = ({ read }: { read: number }) => progress.show(`Read ${plural(read, 'record')}`);
        return app.recovery.resync(flow, { signal: stopSignal(), onProgress }).finally(progress.clear);
      });
      print(flags, resync, () =>
        [
          `Read ${plural(resync.read, 'record')}, and queued ${resync.queued} behind live changes.`,
          resync.pruned > 0 && `The payload of ${plural(resync.pruned, 'key')} is no longer kept: add those again.`,
          '`refloat serve` sends them, and `refloat status` shows how many still wait.',
        ]
          .filter(Boolean)
          .join(' '),
      );
    });

  addCommand(program, 'withdraw <flow>', 'say yes to withdrawing the many keys that have left the source at once')
    .requiredOption('--at-most <keys>', 'how many you agree to; if more have gone, none is withdrawn')
    .action(async (flow: string, flags: CommonFlags & { atMost: string }) => {
      if (!/^\d+$/.test(flags.atMost))
        throw new RefloatError('not_confirmed', '--at-most takes a number of keys, as `refloat doctor` shows it.');
      const options = { atMost: Number(flags.atMost), signal: stopSignal() };
      const sweep = await withApp(flags, (app) => app.recovery.withdraw(flow, options));
      print(flags, sweep, () => `Queued the withdrawal of ${plural(sweep.withdrawn, 'key')}.`);
    });
}
