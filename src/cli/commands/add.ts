import type { Command } from 'commander';
import { plural } from '../../core/units.ts';
import { type CommonFlags, addCommand, print, stopSignal } from '../command.ts';
import { type FileFlags, addFileFlags, fileOptionsOf } from '../file-flags.ts';
import { withApp } from '../open.ts';
import { progressLine } from '../progress.ts';

export function register(program: Command): void {
  const command = addCommand(
    program,
    'add <flow> <file>',
    'add the records of a JSON, JSON Lines, CSV or xlsx file as jobs',
  );
  addFileFlags(command.option('--dry-run', 'check the file and add nothing')).action(
    async (flow: string, file: string, flags: CommonFlags & FileFlags & { dryRun?: boolean }) => {
      const progress = progressLine();
      const options = { format: await fileOptionsOf(flags), dryRun: flags.dryRun };
      const onProgress = (stage: string, fraction: number) => progress.show(`${stage} ${Math.round(fraction * 100)}%`);
      // Until the config's modules have loaded, which may hang, a signal ends the process as usual.
      const counts = await withApp(flags, (app) =>
        app.addFile(flow, file, { ...options, onProgress, signal: stopSignal() }),
      ).finally(progress.clear);

      const { records, added, duplicate, conflict, filtered, superseded } = counts;
      const others = [
        duplicate > 0 && `${duplicate} already there`,
        conflict > 0 && `${conflict} with a known key and other content, kept as conflicts`,
        filtered > 0 && `${filtered} filtered`,
        superseded > 0 && `${superseded} older than what was there`,
      ].filter(Boolean);
      print(flags, counts, () =>
        flags.dryRun
          ? `${plural(records, 'record')} can be added.`
          : `${plural(records, 'record')} read: ${[`${added} added to ${flow}`, ...others].join(', ')}.`,
      );
    },
  );
}
