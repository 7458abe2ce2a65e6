import { type Command, InvalidArgumentError } from 'commander';
import type { Headers } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { wholeNumber } from '../arguments.ts';
import { addCommand, type CommonFlags, EXIT, print, stopSignal } from '../command.ts';
import { addFileFlags, type FileFlags, fileOptionsOf } from '../file-flags.ts';
import { withApp, withExisting } from '../open.ts';
import { historyText, trialText } from '../trial-text.ts';

interface Flags extends CommonFlags, FileFlags {
  job?: number;
  kept?: true;
  last?: number;
  ignore?: string;
  limit?: number;
  withHeader?: Headers;
  withQuery?: string;
}

const SHOWN_ITEMS = 10;
/** A flow can be tried before it has ever run. */
const HOST = { ifStoreMissing: () => {} };

function header(text: string, earlier: Headers | undefined): Headers {
  const [, name, value = ''] = /^([\w-]+)\s*:\s*(.*)$/.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Write it like "X-Event: paid".');
  return { ...earlier, [name]: value };
}

async function trySamples(flow: string, file: string | undefined, flags: Flags): Promise<void> {
  const { job, limit = flags.json ? undefined : SHOWN_ITEMS } = flags;
  const stored = job === undefined ? ({ kept: true } as const) : { job };
  const samples =
    file === undefined
      ? stored
      : { file, format: await fileOptionsOf(flags), headers: flags.withHeader, query: flags.withQuery };
  const trial = await withApp(flags, (app) => app.try(flow, samples, { limit, signal: stopSignal() }), HOST);
  print(flags, trial, () => trialText(trial), trial.failed > 0 ? EXIT.foundProblem : EXIT.fine);
}

async function tryHistory(flow: string, last: number, flags: Flags): Promise<void> {
  const ignore = flags.ignore?.split(',').map((field) => field.trim());
  const trial = await withExisting(flags, (app) => app.tryHistory(flow, { last, ignore, signal: stopSignal() }));
  const text = () => historyText(trial, flags.limit ?? SHOWN_ITEMS);
  print(flags, trial, text, trial.changed > 0 ? EXIT.foundProblem : EXIT.fine);
}

export function register(program: Command): void {
  const command = addCommand(program, 'try <flow> [file]', 'show what a flow would send, and send nothing')
    .option('--job <id>', 'try a stored job, or an event that a source has kept', wholeNumber)
    .option('--kept', 'try all that its source kept while it had no flow')
    .option('--last <count>', 'try its newest stored jobs, and exit with 1 if any would go differently', wholeNumber)
    .option('--ignore <fields>', 'with --last: fields that may differ, separated by commas')
    .option('--limit <count>', 'how many to show: 10, or 10,000 with --json', wholeNumber)
    .option('--with-header <header>', 'a header for the records of the file, such as "X-Event: paid"', header)
    .option('--with-query <query>', 'a query for them, such as shop=north');
  addFileFlags(command).action((flow: string, file: string | undefined, flags: Flags) => {
    if ([file, flags.job, flags.kept, flags.last].filter((given) => given !== undefined).length !== 1)
      throw new RefloatError('invalid_flag', 'Give one thing to try: a file, --job ID, --kept or --last N.');
    return flags.last === undefined ? trySamples(flow, file, flags) : tryHistory(flow, flags.last, flags);
  });
}
