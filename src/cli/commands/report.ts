import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { LANGUAGES, type Language } from '../../core/sentences/index.ts';
import { toWallClock } from '../../core/time-zone.ts';
import type { Refloat } from '../../index.ts';
import { type CommonFlags, EXIT, addCommand, print, stopSignal } from '../command.ts';
import { withExisting } from '../open.ts';
import { progressLine } from '../progress.ts';
import { type WindowFlags, addSignature, whoOf, windowOf } from '../recovery-flags.ts';
import { readingText } from '../recovery-text.ts';
import { writeReport } from '../report-files.ts';
import { dim } from '../text.ts';

type Flags = CommonFlags & WindowFlags & { by?: string; language?: Language; reports?: string };

async function report(app: Refloat, flow: string, flags: Flags): Promise<void> {
  const { from = NaN, to } = windowOf(app, flags);
  const { baseDir, timezone = 'UTC' } = app.engine;
  const progress = progressLine();
  const made = await app
    .report(flow, {
      from,
      to,
      language: flags.language,
      who: whoOf(flags),
      signal: stopSignal(),
      onProgress: (reading) => progress.show(readingText(reading)),
    })
    .finally(progress.clear);
  // One that has been handed over is never written over by a later one.
  const stamp = toWallClock(made.madeAt, timezone).slice(0, 19).replace(/\D/g, '');
  const name = `${flow}-${stamp.slice(0, 8)}-${stamp.slice(8)}-${flags.language ?? app.engine.language}`;
  const reports = await writeReport(join(flags.reports ?? join(baseDir, 'reports'), name), made);
  const text = () => `${made.markdown}\n${dim(`Report: ${reports.join(' and ')}`)}`;
  print(flags, { ...made, reports }, text, made.run?.complete === false ? EXIT.couldNotRun : EXIT.fine);
}

export function register(program: Command): void {
  addSignature(addCommand(program, 'report <flow>', 'write a page about a period, for a client or an accountant'))
    .requiredOption('--from <time>', 'the period starts: ISO, local time, a day, or a span such as 30d')
    .option('--to <time>', 'until then; now unless set')
    .addOption(new Option('--language <language>', "of the page (default: the config's)").choices(LANGUAGES))
    .option('--reports <folder>', 'where to write it (default: reports, beside the config)')
    .action((flow: string, flags: Flags) => withExisting(flags, (app) => report(app, flow, flags)));
}
