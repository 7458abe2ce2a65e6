import type { Command } from 'commander';
import type { Refloat } from '../../index.ts';
import { type CommonFlags, EXIT, addCommand, noteMissingStore, print } from '../command.ts';
import { verdictText } from '../doctor-text.ts';
import { withExisting } from '../open.ts';
import { plain } from '../text.ts';
import { readVerdict } from '../verdict.ts';

export function register(program: Command): void {
  addCommand(program, 'doctor', 'say what is going wrong, with the evidence and the next step')
    .option('--require-commit <sha>', 'check that every running process has code that contains this commit')
    .action(async (flags: CommonFlags & { requireCommit?: string }) => {
      async function ask({ recovery, doctor }: Refloat) {
        await recovery.askSenders();
        return doctor.verdict({ requireCommit: flags.requireCommit });
      }
      const verdict = await readVerdict(flags, ask, noteMissingStore);
      print(flags, verdict, () => verdictText(verdict), verdict.level === 'green' ? EXIT.fine : EXIT.foundProblem);
    });

  addCommand(program, 'acknowledge <id>', 'end a finding that nothing can mend; `doctor` gives its id')
    .option('--reason <text>', 'what you found or did, for the history')
    .option('--by <name>', 'your name, for the history')
    .action(async (id: string, flags: CommonFlags & { by?: string; reason?: string }) => {
      const done = await withExisting(flags, ({ doctor }) =>
        doctor.acknowledge(id, { who: flags.by, reason: flags.reason }),
      );
      print(flags, done, () => `${plain(done.who)} has acknowledged ${done.code}. It comes back if it happens again.`);
    });
}
