import type { Command } from 'commander';
import { worded } from '../../core/sentences/index.ts';
import type { CheckOptions } from '../../library/check.ts';
import { checkText } from '../check-text.ts';
import { type CommonFlags, EXIT, addCommand, print } from '../command.ts';

export function register(program: Command): void {
  addCommand(program, 'check', 'find mistakes in the config and advise on it, without changing the store')
    .option('--connect', 'also try every credential, without writing')
    .option('--require-commit <sha>', "fail unless the config's git checkout contains this commit")
    .action(async (flags: CommonFlags & CheckOptions) => {
      const { checkConfig } = await import('../../config/check.ts');
      const report = worded(await checkConfig(flags.config, flags));
      print(flags, report, () => checkText(report, flags.requireCommit), report.ok ? EXIT.fine : EXIT.foundProblem);
    });
}
