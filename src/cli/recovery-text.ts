import { inWords, say } from '../core/sentences/index.ts';
import { describeTime, describeWindow } from '../core/time.ts';
import { plural } from '../core/units.ts';
import type {
  Comparison,
  Difference,
  IncidentStep,
  LetterGroups,
  Losses,
  ReconcileProgress,
  Replay,
  ReplayPlan,
  Stop,
} from '../library/types.ts';
import { replayText } from '../recovery/incident/wording.ts';
import { CLASSES } from '../recovery/types.ts';
import { cell } from './job-text.ts';
import { bold, dim, green, plain, red, table, yellow } from './text.ts';

const MOST_SHOWN = 20;

type Line = string | false | null | undefined;
export const lines = (...all: Line[]): string => all.filter(Boolean).join('\n');
export const paragraphs = (...all: Line[]): string => all.filter(Boolean).join('\n\n');

export const stopText = ({ reason, advice }: Stop): string => `${red(`Stopped. ${plain(reason)}`)}\n${plain(advice)}`;

export const readingText = ({ stage, records }: ReconcileProgress): string =>
  `${stage === 'source' || stage === 'destination' ? `reading the ${stage}` : stage}: ${plural(records, 'record')}`;

export function groupsText(flow: string, { total, groups }: LetterGroups): string {
  if (total === 0) return `${flow} has no such dead letter.`;
  const rows = groups.map(({ count, group, advice, pattern }) => [count, group, advice, cell(pattern, 90)]);
  return paragraphs(
    bold(`${flow}: ${plural(total, 'dead letter')}`),
    table(['count', 'group', 'what to do', 'reason'], rows),
    dim(`refloat dead list ${flow} --group GROUP\nrefloat dead replay ${flow} --group GROUP`),
  );
}

export function planText({
  flow,
  total,
  canary,
  last,
  toCheck,
  inDoubt,
  canVerify,
  continues,
  heldBy,
}: ReplayPlan): string {
  if (total === 0) return 'Nothing to replay.';
  const check = canVerify ? 'is checked at the destination' : 'goes alone, for you to look for at the destination';
  return lines(
    `${plural(total, 'letter')} of ${flow} to replay, oldest first.`,
    toCheck > 0 && `  ${toCheck} in doubt: checked at the destination first, and sent only if it lacks them.`,
    inDoubt > 0 && yellow(`  ${inDoubt} in doubt with no way to check: not sent without --accept-duplicates.`),
    continues
      ? '  The canary has been sent. Go on only if you saw it at the destination.'
      : canary > 0 && `  A canary of ${canary} ${check}.`,
    last > 0 && last < total && `  ${last} dead for their data: sent last, once each.`,
    heldBy.length > 0 && yellow(`  ${flow} is paused (${heldBy.join(', ')}), so nothing can be sent yet.`),
  );
}

export function replayedText(replay: Replay): string {
  const { flow, failures, inDoubt, stop } = replay;
  return paragraphs(
    inWords(replayText(replay)),
    failures.length > 0 &&
      table(
        ['id', 'key', 'failed'],
        failures.map(({ id, key, reason }) => [String(id), cell(key, 40), cell(reason, 100)]),
      ),
    inDoubt > 0 &&
      lines(
        yellow('Those in doubt may have been delivered already. Look at the destination, then:'),
        `  if it has them:  refloat dead resolve ${flow} ID...`,
        `  if it does not:  refloat dead replay ${flow} ID... --accept-duplicates`,
        `  for a step:      refloat dead replay ${flow} ID... --step-done NAME, or --step-again NAME`,
      ),
    stop && stopText(stop),
  );
}

export function differencesText(differences: Difference[]): string {
  const rows = differences
    .slice(0, MOST_SHOWN)
    .map(({ kind, key, detail, explanation }) => [
      kind,
      cell(key, 40),
      cell(explanation ? `Explained by ${explanation.who}: ${explanation.reason}` : detail, 220),
    ]);
  return lines(
    rows.length > 0 && table(['difference', 'key', 'detail'], rows),
    differences.length > MOST_SHOWN && dim('… --csv FILE writes all of them.'),
  );
}

export function comparisonText(comparison: Comparison, differences: Difference[]): string {
  const { problem, counts, read, totals, unexplained } = comparison;
  if (problem) {
    return lines(
      red(`Incomplete: ${plain(problem.message)}`),
      problem.hint && plain(problem.hint),
      'It claims no match, and nothing was filed.',
    );
  }
  return paragraphs(
    lines(
      table(
        CLASSES.map((name) => inWords(say(`class.${name}`))),
        [CLASSES.map((name) => counts[name])],
      ),
      dim(
        `Read ${plural(read.source, 'record')} at the source and ${plural(read.destination, 'record')} at the destination.`,
      ),
      totals &&
        `${plain(totals.field)}: ${totals.source} ${totals.checkedAgainst ? 'by the mapping' : 'at the source'}, ${totals.destination} at the destination, a difference of ${totals.difference}.`,
      totals?.checkedAgainst &&
        yellow(
          'The source has no such field, so this is checked against the mapping only. `reconcile.expect` can say what it should be.',
        ),
    ),
    differencesText(differences),
    unexplained === 0 ? green('No unexplained difference.') : red(`${plural(unexplained, 'difference')}.`),
  );
}

export function lossesText({ window, sources }: Losses, zone: string | undefined): string {
  const colours = {
    stored: green,
    retried: green,
    reconciled: green,
    unlikely: green,
    acknowledged: dim,
    listable: yellow,
    retrying: yellow,
    gone: red,
  };
  const time = (at: number) => describeTime(at, zone);
  return paragraphs(
    dim(describeWindow(window, zone)),
    sources.length === 0 && 'There is no source.',
    ...sources.map(({ source, stored, verdict, summary, gaps }) =>
      lines(
        `${bold(source)}: ${plural(stored, 'event')} stored. ${colours[verdict](summary)}`,
        ...gaps.slice(-MOST_SHOWN).map((gap) => `  ${time(gap.from)} to ${time(gap.to)}  ${gap.summary}`),
        gaps.length > MOST_SHOWN && dim(`  … and ${gaps.length - MOST_SHOWN} earlier. --json gives all of them.`),
      ),
    ),
  );
}

export function stepText({ number, title, state, summary }: IncidentStep): string {
  const mark = state === 'done' ? green('✓') : red('✗');
  return `${mark} ${number} ${bold(title.padEnd(20))}${state === 'done' ? plain(summary) : ''}`.trimEnd();
}
