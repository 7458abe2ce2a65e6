import type { Command } from 'commander';
import { plural } from '../../core/units.ts';
import { currentUser } from '../../io/machine.ts';
import { addCommand, noteMissingStore, print, type CommonFlags } from '../command.ts';
import { withExisting } from '../open.ts';

type Flags = CommonFlags & { by?: string; reason?: string };

/** Only `store` and the flows' names are read, since a config that has gone wrong is a good reason to pause. */
async function pauseByName(flow: string, flags: Flags) {
  const [{ readConfig }, { outlineOfConfig, storeLocation }, { openStore }, { pause }] = await Promise.all([
    import('../../config/read.ts'),
    import('../../config/outline.ts'),
    import('../../store/index.ts'),
    import('../../engine/holds.ts'),
  ]);
  const config = readConfig(flags.config, ['store']);
  const { flows } = outlineOfConfig(config);
  const ifMissing = flows.has(flow) ? undefined : noteMissingStore;
  const store = await openStore({ location: storeLocation(config), inline: true, ifMissing });
  const request = { who: flags.by ?? currentUser(), reason: flags.reason };
  return pause({ store, flows, wake() {} }, flow, request).finally(() => store.close());
}

export function register(program: Command): void {
  addCommand(program, 'pause <flow>', 'stop delivering a flow; its events are still received and stored')
    .option('--reason <text>', 'why, for whoever finds it paused')
    .option('--by <name>', 'your name, for the history')
    .action(async (flow: string, flags: Flags) => {
      const paused = await pauseByName(flow, flags);
      const running =
        paused.stillRunning > 0
          ? ` ${plural(paused.stillRunning, 'attempt')} had already started and will finish.`
          : '';
      print(
        flags,
        paused,
        () => `${flow} ${paused.wasPaused ? 'was already' : 'is'} paused. Its events are still stored.${running}`,
      );
    });

  addCommand(program, 'resume <flow>', 'deliver a paused flow again, and make its breaker probe now')
    .option('--by <name>', 'your name, for the history')
    .action(async (flow: string, flags: Flags) => {
      const resumed = await withExisting(flags, (app) => app.resume(flow, { who: flags.by }));
      const { lifted, remaining, isProbing } = resumed;
      print(flags, resumed, () =>
        [
          lifted.length > 0
            ? remaining.length > 0
              ? `The pause of ${flow} is lifted.`
              : `${flow} is resumed.`
            : `Nobody had paused ${flow}.`,
          lifted.includes('restore') &&
            `Nobody has looked for what arrived after the backup. To do so: refloat recover ${flow} --from TIME_OF_BACKUP`,
          isProbing && 'Its destination was failing, and is being tried now.',
          remaining.length > 0 &&
            `It is still held by: ${remaining.join(', ')}. Each hold is lifted by whatever placed it.`,
        ]
          .filter(Boolean)
          .join(' '),
      );
    });
}
