import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { codeOf, RefloatError } from '../core/errors.ts';
import { stringifyJson } from '../core/json.ts';

export const EXIT = { fine: 0, foundProblem: 1, couldNotRun: 2 } as const;

export interface CommonFlags {
  config: string;
  json?: boolean;
}

/** Adds a subcommand with the flags that all of them take. Import heavy modules inside the action. */
export function addCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('-c, --config <file>', 'the config file', './refloat.yml')
    .option('--json', 'print one JSON document');
}

/** Prints a command's result: `document` under `--json`, otherwise the text for a person. */
export function print(
  flags: { json?: boolean },
  document: unknown,
  text: () => string,
  exit: number = EXIT.fine,
): void {
  process.stdout.write(`${flags.json ? stringifyJson(document, 2) : text()}\n`);
  process.exitCode = exit;
}

/** Prints `{ ...fields, items }` as `print` would under `--json`, holding one page of the items at a time. */
export async function printPages(fields: object, pages: AsyncIterable<unknown[]>): Promise<void> {
  const [opening = '', closing] = stringifyJson({ ...fields, items: [] }, 2).split(/(?=\]\n\}$)/);
  async function* pieces() {
    let separator = '';
    yield opening;
    for await (const items of pages) {
      if (items.length === 0) continue;
      yield separator + stringifyJson(items, 2).slice(1, -2).replaceAll('\n', '\n  ');
      separator = ',';
    }
    yield `${separator && '\n  '}${closing}\n`;
  }
  // A reader that has seen enough, such as `head`, is no failure.
  await pipeline(pieces, process.stdout, { end: false }).catch((error: unknown) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });
}

/** For a command that only looks. A store that it created would pass for the real one, and be backed up as that. */
export function noteMissingStore({ message }: Error): void {
  process.stderr.write(`${message} \`refloat serve\` creates it.\n`);
}

export function isInteractive(flags: { json?: boolean }): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY) && !flags.json;
}

/** Returns once the person has agreed, by `--yes` or at the terminal. Throws otherwise. */
export async function confirm(flags: { json?: boolean; yes?: boolean }, question: string): Promise<void> {
  if (flags.yes) return;
  if (!isInteractive(flags)) throw new RefloatError('not_confirmed', question, { hint: 'Add --yes to go ahead.' });
  const prompts = await import('@clack/prompts');
  if ((await prompts.confirm({ message: question, initialValue: false })) !== true) {
    throw new RefloatError('not_confirmed', 'Nothing was changed.');
  }
}

/** Under `npx` or `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;

/** Aborts on the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const stop = () => {
    if (performance.now() - (firstAt ??= performance.now()) > ECHO_MS) process.exit(EXIT.couldNotRun);
    controller.abort(new RefloatError('interrupted', 'Interrupted.'));
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  return controller.signal;
}
