import { lineAt } from '../core/error-place.ts';
import { plural } from '../core/units.ts';
import type { Trial, TrialItem } from '../library/types.ts';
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
