import { Command, CommanderError } from 'commander';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { VERSION } from '../io/package.ts';
import { EXIT } from './command.ts';
import { closeLostTerminalsAtExit } from './hang-up.ts';
import { plain } from './text.ts';

type Module = () => Promise<{ register(program: Command): void }>;

/** Time for the log's last lines to be written. */
const EXIT_WITHIN_MS = 100;

/** In the order of the help text. Only the module of the command that was asked for is loaded. */
const MODULES: [commands: string[], load: Module][] = [
  [['init'], () => import('./commands/init.ts')],
  [['check'], () => import('./commands/check.ts')],
  [['connect'], () => import('./commands/connect.ts')],
  [['serve'], () => import('./commands/serve.ts')],
  [['demo'], () => import('./commands/demo.ts')],
  [['status'], () => import('./commands/status.ts')],
  [['doctor', 'acknowledge'], () => import('./commands/doctor.ts')],
  [['try'], () => import('./commands/try.ts')],
  [['inbox'], () => import('./commands/inbox.ts')],
  [['add'], () => import('./commands/add.ts')],
  [['jobs'], () => import('./commands/jobs.ts')],
  [['pause', 'resume'], () => import('./commands/holds.ts')],
  [['dead'], () => import('./commands/dead.ts')],
  [['reconcile'], () => import('./commands/reconcile.ts')],
  [['resync', 'withdraw'], () => import('./commands/resync.ts')],
  [['losses'], () => import('./commands/losses.ts')],
  [['recover'], () => import('./commands/recover.ts')],
  [['report'], () => import('./commands/report.ts')],
  [['audit'], () => import('./commands/audit.ts')],
  [['guard'], () => import('./commands/guard.ts')],
  [['backup', 'restore', 'erase'], () => import('./commands/upkeep.ts')],
];

/** `refloat --config FILE status` means `refloat status --config FILE`. */
function commandFirst(args: string[]): string[] {
  const [first = ''] = args;
  const count =
    first === '-c' || first === '--config' ? 2 : first === '--json' || first.startsWith('--config=') ? 1 : 0;
  return count > 0 && args.length > count ? [...commandFirst(args.slice(count)), ...args.slice(0, count)] : args;
}

function report(error: unknown, asJson: boolean): void {
  const isUsage = error instanceof CommanderError;
  process.exitCode = isUsage && error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun;
  if (process.exitCode === EXIT.fine) return;
  const hint = error instanceof RefloatError ? error.hint : undefined;
  if (asJson)
    process.stdout.write(
      `${JSON.stringify({ error: { code: codeOf(error) ?? 'failed', message: messageOf(error), hint } }, null, 2)}\n`,
    );
  if (isUsage) return;
  const isExpected = error instanceof RefloatError || !(error instanceof Error) || 'syscall' in error;
  process.stderr.write(
    `${plain(isExpected ? messageOf(error) : (error.stack ?? error.message))}\n${hint ? `  ${plain(hint)}\n` : ''}`,
  );
}

/** A module of the user's may have left a pool or a timer open. Otherwise the process ends before this does. */
async function exitOnceWritten(): Promise<void> {
  const written = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));
  await Promise.all([process.stdout, process.stderr].filter((stream) => stream.writableLength > 0).map(written));
  setTimeout(() => process.exit(), EXIT_WITHIN_MS).unref();
}

const args = commandFirst(process.argv.slice(2));
// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', () => {});
closeLostTerminalsAtExit();
try {
  const program = new Command('refloat')
    .description('A recovery layer for webhooks, n8n and sync jobs: an outage loses nothing and repeats nothing.')
    .version(VERSION)
    .exitOverride();
  const asked = MODULES.filter(([commands]) => commands.includes(args[0] ?? ''));
  const isAllNeeded = asked.length === 0 && args[0] !== '--version';
  for (const [, load] of isAllNeeded ? MODULES : asked) (await load()).register(program);
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  report(error, args.includes('--json'));
}
await exitOnceWritten();
