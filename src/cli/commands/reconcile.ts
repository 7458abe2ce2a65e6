import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { RefloatError } from '../../core/errors.ts';
import { worded } from '../../core/sentences/index.ts';
import { checkTimeZone, describeWindow } from '../../core/time.ts';
import { plural } from '../../core/units.ts';
import type { Refloat } from '../../index.ts';
import type { Comparison, DifferenceKind, Run } from '../../library/types.ts';
import { caveatsOf } from '../../recovery/incident/wording.ts';
import { DIFFERENCE_KINDS } from '../../recovery/types.ts';
import { type CommonFlags, EXIT, addCommand, print, stopSignal } from '../command.ts';
import { type FileFlags, addFileFlags, fileOptionsOf } from '../file-flags.ts';
import { withApp, withExisting } from '../open.ts';
import { progressLine } from '../progress.ts';
import { type WindowFlags, addSignature, addWindowFlags, whoOf, windowOf, writePieces } from '../recovery-flags.ts';
import { comparisonText, lines, paragraphs, readingText } from '../recovery-text.ts';
import { bold, dim, yellow } from '../text.ts';

type Flags = CommonFlags &
  WindowFlags &
  FileFlags &
  Partial<Record<'by' | 'csv' | 'reason' | 'key' | 'compare' | 'amount' | 'timezone', string>> &
  Partial<Record<'all' | 'dryRun' | 'last', boolean>> & { explain?: string[]; explainAll?: DifferenceKind };

const FOR_FILES = ['key', 'compare', 'amount', 'timezone'] as const;
const FOR_FLOWS = ['from', 'to', 'last', 'explain', 'explainAll'] as const;

const exitOf = ({ complete, unexplained }: Comparison) =>
  !complete ? EXIT.couldNotRun : unexplained > 0 ? EXIT.foundProblem : EXIT.fine;

function refuseFlags(flags: Flags, names: readonly (keyof Flags)[], hint: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new RefloatError('invalid_flag', `--${given.replace('All', '-all')} does not apply here.`, { hint });
}

async function compareTwoFiles(source: string, destination: string, flags: Flags): Promise<void> {
  refuseFlags(flags, FOR_FLOWS, 'Two files are compared whole.');
  const [{ compareFiles }, { DIFFERENCES_HEAD, differenceRows }] = await Promise.all([
    import('../../recovery/reconcile/files.ts'),
    import('../../recovery/reconcile/runs.ts'),
  ]);
  const { csv } = flags;
  const identity = (path: string) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.dev}:${stats.ino}` : path;
  };
  if (csv && [source, destination].map(identity).includes(identity(csv))) {
    throw new RefloatError('invalid_flag', `--csv would overwrite ${csv}, which is being compared.`);
  }
  let hasHead = false;
  const progress = progressLine();
  const result = await compareFiles(source, destination, {
    key: flags.key,
    amount: flags.amount,
    compare: flags.compare?.split(','),
    signal: stopSignal(),
    zone: flags.timezone && checkTimeZone(flags.timezone),
    format: await fileOptionsOf(flags),
    onProgress: (reading) => progress.show(readingText(reading)),
    onDifferences(found) {
      if (csv && !hasHead) writeFileSync(csv, DIFFERENCES_HEAD, { mode: 0o600 });
      if (csv) appendFileSync(csv, differenceRows(found));
      hasHead = true;
    },
  })
    .then(worded)
    .finally(progress.clear);
  const scope =
    flags.compare || flags.amount ? '' : dim('Only keys were compared. Add --compare FIELDS or --amount FIELD.');
  print(
    flags,
    result,
    () => paragraphs(bold(`${source} against ${destination}`), comparisonText(result, result.differences), scope),
    exitOf(result),
  );
}

async function lastRun(app: Refloat, flow: string): Promise<Run> {
  const run = (await app.recovery.runs(flow)).items.find(({ complete }) => complete);
  if (!run)
    throw new RefloatError('unknown_run', `${flow} has no complete reconciliation.`, {
      hint: `Run: refloat reconcile ${flow}`,
    });
  return run;
}

async function explain(app: Refloat, flow: string, flags: Flags): Promise<void> {
  const { id } = await lastRun(app, flow);
  const by = { who: whoOf(flags), reason: flags.reason ?? '' };
  const explained = await app.recovery.explain(id, { kind: flags.explainAll, keys: flags.explain }, by);
  const text = () =>
    explained > 0
      ? `${plural(explained, 'difference')} explained.`
      : 'The last run has no such unexplained difference.';
  print(flags, { explained }, text, explained > 0 ? EXIT.fine : EXIT.foundProblem);
}

async function reconcileFlow(app: Refloat, flow: string, flags: Flags): Promise<void> {
  if (flags.to !== undefined && flags.from === undefined) {
    throw new RefloatError('invalid_window', '--to needs --from.', { hint: 'Or compare everything with --all.' });
  }
  const window = flags.all ? {} : windowOf(app, { from: flags.from ?? '24h', to: flags.to ?? 'now' });
  const progress = progressLine();
  const options = {
    ...window,
    who: whoOf(flags),
    dryRun: flags.dryRun,
    withOpen: flags.from === undefined,
    signal: stopSignal(),
  };
  const run = flags.last
    ? await lastRun(app, flow)
    : await app.recovery
        .reconcile(flow, { ...options, onProgress: (reading) => progress.show(readingText(reading)) })
        .finally(progress.clear);
  const { items: differences } = await app.recovery.differences(run.id);
  if (flags.csv && run.complete) await writePieces(flags.csv, app.recovery.exportDifferences(run.id));

  const next = lines(
    run.filed > 0 && `Filed ${plural(run.filed, 'dead letter')}. To send: refloat dead replay ${flow}`,
    run.undecided > 0 && `To send one that the filter dropped: refloat dead replay ${flow} --state filtered --key KEY`,
    run.unexplained > run.filed &&
      dim(`To accept a difference: refloat reconcile ${flow} --explain KEY --reason "why"`),
  );
  const title = lines(
    bold(`${flow}: ${describeWindow(run.window, app.engine.timezone)}`),
    ...worded(caveatsOf(run)).map(yellow),
  );
  print(flags, { ...run, differences }, () => paragraphs(title, comparisonText(run, differences), next), exitOf(run));
}

export function register(program: Command): void {
  const command = addCommand(
    program,
    'reconcile',
    "compare a flow's two ends and file what is missing, or compare two files",
  )
    .argument('<flow>', "a flow, or the source's export")
    .argument('[file]', "the destination's export")
    .option('--csv <file>', 'write every difference there');
  addSignature(
    addWindowFlags(
      command.optionsGroup('For a flow:'),
      'the window starts (default: 24h, and the differences that are open)',
    ),
  )
    .addOption(new Option('--all', 'compare everything').conflicts(['from', 'to']))
    .option('--dry-run', 'file nothing')
    .addOption(new Option('--last', 'show the last complete run again').conflicts(['from', 'to', 'all']))
    .option('--explain <keys...>', "accept the last run's differences for these keys")
    .addOption(new Option('--explain-all <kind>', 'accept all of one kind').choices(DIFFERENCE_KINDS))
    .option('--reason <text>', 'the explanation')
    .optionsGroup('For two files (write a=b where they name a field differently):')
    .option('--key <field>', 'what makes two records the same (default: id)')
    .option('--compare <fields>', 'fields that must agree, separated by commas')
    .option('--amount <field>', 'compare it, and total it on both sides')
    .option('--timezone <zone>', 'of times without an offset (default: UTC)');
  addFileFlags(command).action(async (flow: string, file: string | undefined, flags: Flags) => {
    if (file !== undefined) return compareTwoFiles(flow, file, flags);
    refuseFlags(flags, FOR_FILES, 'It is for two files. A flow takes such settings from the config.');
    if (flags.explain || flags.explainAll) return withExisting(flags, (app) => explain(app, flow, flags));
    await (flags.last || flags.dryRun ? withExisting : withApp)(flags, (app) => reconcileFlow(app, flow, flags));
  });
}
