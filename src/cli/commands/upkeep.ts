import type { Command } from 'commander';
import { formatSize, MINUTE, plural } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import type { Erasure, Restored } from '../../engine/upkeep/index.ts';
import { currentUser } from '../../io/machine.ts';
import { type CommonFlags, addCommand, confirm, isInteractive, print } from '../command.ts';
import { withApp } from '../open.ts';
import { formatTime, plain, table } from '../text.ts';

type Flags = CommonFlags & { by?: string };
type EraseFlags = Flags & { key?: string[]; text?: string; flow?: string; yes?: boolean; dryRun?: boolean };

const NOT_ERASED =
  "Not searched: earlier backups, exported files, reports outside incidents/, logs and relays' batches.";

const upkeep = () => import('../../engine/upkeep/index.ts');

function restoredText({ jobs, takenAt, inDoubt, held }: Restored): string {
  // A copy takes a moment, and too wide a window costs only time.
  const from = new Date(takenAt - MINUTE).toISOString();
  return [
    `Restored ${plural(jobs, 'job')}, as of ${formatTime(takenAt)}. In doubt: ${plural(inDoubt, 'unfinished job')}.`,
    'Events that arrived since then are not in the store. Every flow is held, and intake works.',
    'Start `refloat serve`, then find what is missing and lift the holds:',
    ...held.map((flow) => `  refloat recover ${flow} --from ${from}`),
    '`refloat resume FLOW` lifts a hold without looking.',
  ].join('\n');
}

function erasureTable({ flows, leftInLookups }: Erasure): string {
  const rows = Object.entries(flows).map(([flow, { jobs, unfinished, exampleKeys }]) => [
    flow,
    jobs,
    unfinished,
    plain(exampleKeys.join(', ')),
  ]);
  return [
    rows.length > 0 ? table(['flow', 'jobs', 'unfinished', 'keys such as'], rows) : 'No job matches.',
    ...Object.entries(leftInLookups).map(
      ([name, count]) =>
        `The look-up "${name}" keeps ${plural(count, 'preloaded row')} with this text. Remove it at that source, and erase again after the next load.`,
    ),
  ].join('\n');
}

async function eraseCustomer(engine: Engine, flags: EraseFlags): Promise<void> {
  const { countErasable } = await upkeep();
  const { eraseWithReports } = await import('../../recovery/incident/report-files.ts');
  const query = { keys: flags.key, text: flags.text, flow: flags.flow };
  if (flags.dryRun || !flags.yes) {
    const found = await countErasable(engine, query);
    if (flags.dryRun) return print(flags, found, () => erasureTable(found));
    if (isInteractive(flags)) process.stdout.write(`${erasureTable(found)}\n`);
    await confirm(
      flags,
      `Erase ${plural(found.jobs, 'job')} for good, and discard the ${found.unfinished} unfinished?`,
    );
  }
  const erased = await eraseWithReports(engine, query, { who: flags.by ?? currentUser() });
  const ending = `Erased ${plural(erased.jobs, 'job')}. Keys are kept.\n${NOT_ERASED}`;
  print(flags, erased, () => `${erasureTable(erased)}\n${ending}`);
}

export function register(program: Command): void {
  addCommand(program, 'backup <file>', 'copy the store to a new file, while it runs').action(
    async (file: string, flags: Flags) => {
      // Only `store` is read, so that a mistake elsewhere in the config does not cost the night's backup.
      const [{ readConfig }, { storeLocation }, { openStore }, { backup }] = await Promise.all([
        import('../../config/read.ts'),
        import('../../config/outline.ts'),
        import('../../store/index.ts'),
        upkeep(),
      ]);
      const location = storeLocation(readConfig(flags.config, ['store']));
      const store = await openStore({ location, inline: true, ifMissing: 'refuse' });
      const made = await backup({ store }, file).finally(() => store.close());
      print(flags, made, () => `Backed up ${plural(made.jobs, 'job')} to ${made.file} (${formatSize(made.bytes)}).`);
    },
  );

  addCommand(program, 'restore <file>', 'fill an empty store from a backup, and hold every flow')
    .option('--move', 'the file is a stopped SQLite store: take it over as it is, with no doubt and no hold')
    .option('--by <name>', 'your name, for the history')
    .action(async (file: string, flags: Flags & { move?: boolean }) => {
      const options = { who: flags.by ?? currentUser(), move: flags.move };
      // Before the store is opened, which creates it.
      (await import('../../store/transfer/restore.ts')).requireFile(file);
      const restored = await withApp(flags, async ({ engine }) => (await upkeep()).restore(engine, file, options));
      const moved = `Moved ${plural(restored.jobs, 'job')}. ${file} is now a backup, and can no longer be run.`;
      print(flags, restored, () => (flags.move ? moved : restoredText(restored)));
    });

  addCommand(program, 'erase', "remove one customer's payloads for good, and keep the keys")
    .option('--key <keys...>', 'jobs with one of these keys')
    .option('--text <text>', 'jobs that mention this, such as an email address')
    .option('--flow <flow>', 'only in this flow')
    .option('--dry-run', 'only count')
    .option('-y, --yes', 'do not ask')
    .option('--by <name>', 'your name, for the history')
    .action((flags: EraseFlags) =>
      withApp(flags, ({ engine }) => eraseCustomer(engine, flags), { ifStoreMissing: 'refuse' }),
    );
}
