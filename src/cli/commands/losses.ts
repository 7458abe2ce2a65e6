import type { Command } from 'commander';
import { type CommonFlags, EXIT, addCommand, print } from '../command.ts';
import { withExisting } from '../open.ts';
import { type WindowFlags, addWindowFlags, windowOf } from '../recovery-flags.ts';
import { lossesText } from '../recovery-text.ts';

export function register(program: Command): void {
  const command = addCommand(
    program,
    'losses',
    'say for each source what became of its events: stored, still to be had, or gone',
  );
  addWindowFlags(command, 'since (default: 7d)').action((flags: CommonFlags & WindowFlags) =>
    withExisting(flags, async (app) => {
      const losses = await app.recovery.losses(windowOf(app, flags));
      const isGone = losses.sources.some(({ verdict }) => verdict === 'gone');
      print(flags, losses, () => lossesText(losses, app.engine.timezone), isGone ? EXIT.foundProblem : EXIT.fine);
    }),
  );
}
