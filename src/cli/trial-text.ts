import { lineAt } from '../core/error-place.ts';
import { plural } from '../core/units.ts';
import type { HistoryTrial, Trial, TrialItem } from '../library/types.ts';
import { bold, dim, plain, red, yellow } from './text.ts';

const indented = (lines: string[]) => lines.join('\n').replace(/^(?=.)/gm, '  ');

function placeLines({ setting, expression, position }: NonNullable<TrialItem['errorAt']>): string[] {
  if (position === null) return [`In ${setting}.`];
  const { number, before, after } = lineAt(expression, position);
  const start = plain(before).replaceAll('\t', ' ');
  return [
    expression.includes('\n') ? `In ${setting}, line ${number}:` : `In ${setting}:`,
    `  ${start}${plain(after)}`,
    `  ${red('^'.padStart(start.length))}`,
  ];
}

function requestLines({ method, url, headers, body }: NonNullable<TrialItem['request']>): string[] {
  if (url === null) return [plain(body)];
  const headerLines = Object.entries(headers).map(([name, value]) => dim(plain(`${name}: ${value}`)));
  return [plain(`${method} ${url}`), ...headerLines, ...(body ? ['', plain(body)] : [])];
}

function itemText({ place, item, key, reason, request, error, errorAt }: TrialItem): string {
  const title = [place, item !== null && `item ${item}`, key !== null && `key ${key}`].filter(Boolean).join(', ');
  const lines = [
    ...(reason === null ? [] : [yellow(plain(reason))]),
    ...(error === null ? [] : [red(plain(error))]),
    ...(errorAt ? placeLines(errorAt) : []),
    ...(request ? requestLines(request) : []),
  ];
  return `${bold(plain(title))}\n${indented(lines)}`;
}

export function trialText({ records, ready, filtered, failed, items, omitted }: Trial): string {
  const all = ready + filtered + failed;
  const subject = plural(records, 'record') + (all === records ? '' : `, split into ${plural(all, 'item')}`);
  const counts = [`${ready} ready`, filtered > 0 && `${filtered} filtered`, failed > 0 && red(`${failed} failed`)];
  return [
    ...items.map(itemText),
    ...(omitted > 0 ? [dim(`${omitted} more are not shown. --limit shows more.`)] : []),
    `${subject}: ${counts.filter(Boolean).join(', ')}. Nothing was stored or sent.`,
  ].join('\n\n');
}

function changeText(item: HistoryTrial['items'][number]): string {
  const { job, storedKey, key, changes, fields, reason, error, errorAt } = item;
  const fieldLines = fields.map(({ field, before, after }) =>
    before === after
      ? 'The body differs. It was too long to keep whole.'
      : `${field || 'body'}: ${before ?? 'absent'} → ${after ?? 'absent'}`,
  );
  const lines = [
    ...(changes.includes('rekeyed') ? [plain(`key: ${storedKey} → ${key}`)] : []),
    ...fieldLines.map(plain),
    ...(reason === null ? [] : [yellow(plain(reason))]),
    ...(error === null ? [] : [red(plain(error))]),
    ...(errorAt ? placeLines(errorAt) : []),
  ];
  const title = plain(`Job ${job}${storedKey === null ? '' : `, key ${storedKey}`}: ${changes.join(', ')}`);
  return [bold(title), ...(lines.length > 0 ? [indented(lines)] : [])].join('\n');
}

export function historyText({ tried, changed, summary, items }: HistoryTrial, limit: number): string {
  if (tried === 0) return summary;
  const shown = items.filter(({ changes }) => changes.length > 0).slice(0, limit);
  return [
    ...shown.map(changeText),
    ...(changed > shown.length ? [dim(`${changed - shown.length} more are not shown. --limit shows more.`)] : []),
    `${plural(tried, 'stored job')}: ${plain(summary)}`,
  ].join('\n\n');
}
