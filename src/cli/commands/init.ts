import type { Command } from 'commander';
import type { GivenAnswers } from '../../config/starter/answers.ts';
import { SENDER_NAMES } from '../../config/starter/senders.ts';
import { OptionsError } from '../../core/errors.ts';
import { type CommonFlags, addCommand, isInteractive, print } from '../command.ts';
import { initText } from '../init-text.ts';

type InitFlags = CommonFlags & GivenAnswers & { yes?: boolean };

const flagOf = (name: unknown) => `--${String(name).replace(/[A-Z]/g, '-$&').toLowerCase()}`;

async function init(flags: InitFlags): Promise<void> {
  const { refuseToOverwrite, writeStarter } = await import('../../config/starter/write.ts');
  refuseToOverwrite(flags.config);
  try {
    const asks = isInteractive(flags) && !flags.yes;
    const answers = asks ? await (await import('../init-questions.ts')).askAnswers(flags) : flags;
    const starter = await writeStarter(flags.config, answers);
    print(flags, starter, () => initText(starter));
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    throw new OptionsError(error.mistakes.map((mistake) => ({ ...mistake, path: [flagOf(mistake.path[0])] })));
  }
}

export function register(program: Command): void {
  addCommand(
    program,
    'init',
    'write a first config and its secrets; at a terminal, it asks for what the flags leave out',
  )
    .option('--provider <name>', `who sends the webhooks: ${SENDER_NAMES.join(', ')} (default: token)`)
    .option('--secret <text>', "the sender's own secret; without it one is generated, where the sender takes one")
    .option('--key <expression>', 'what makes two events the same, such as body.id')
    .option('--n8n <url>', 'deliver to the example workflow in this n8n (default: http://127.0.0.1:5678)')
    .option('--http <url>', 'deliver to this API instead')
    .option('--idempotency <kind>', 'what makes a repeat harmless at the API: key, upsert, find or none')
    .option('--find <url>', 'the address that looks a key up at the API, with {key} in it')
    .option('--items <field>', 'where its reply holds the records')
    .option('--record-key <field>', 'where a record holds the key')
    .option('--public-url <url>', 'where senders will reach Refloat')
    .option('--owner <name>', 'the person who looks after it')
    .option('-y, --yes', 'ask nothing, and take the defaults')
    .action(init);
}
