import type { Command } from 'commander';
import { codeOf } from '../../core/errors.ts';
import { worded } from '../../core/sentences/index.ts';
import { storeFailure } from '../../doctor/findings/store.ts';
import type { Refloat } from '../../index.ts';
import { type CommonFlags, EXIT, addCommand, print } from '../command.ts';
import { findingsText } from '../doctor-text.ts';
import { withExisting } from '../open.ts';

async function examine({ recovery, doctor }: Refloat, flags: { requireCommit?: string }) {
  await recovery.askSenders();
  return doctor.examine(flags);
}

export function register(program: Command): void {
  addCommand(program, 'doctor', 'say what is going wrong, with the evidence and the next step')
    .option('--require-commit <sha>', 'check that every running process has code that contains this commit')
    .action(async (flags: CommonFlags & { requireCommit?: string }) => {
      const findings = await withExisting(flags, (app) => examine(app, flags)).catch((error: unknown) => {
        if (codeOf(error) !== 'store_failed') throw error;
        return [worded(storeFailure('store-down', error))];
      });
      print(flags, { findings }, () => findingsText(findings), findings.length > 0 ? EXIT.foundProblem : EXIT.fine);
    });
}
