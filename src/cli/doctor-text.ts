import type { Finding } from '../library/types.ts';
import { plural } from '../core/units.ts';
import { bold, dim, green, plain, red, yellow } from './text.ts';

const COLOURS = { critical: red, warning: yellow, notice: dim };

/** Findings that call for the same next step are shown as one. */
export function findingsText(findings: Finding[]): string {
  if (findings.length === 0) return green('Nothing is wrong.');
  const groups = Map.groupBy(findings, ({ severity, code, advice }) => `${severity} ${code} ${advice}`);
  const blocks = [...groups.values()].map((group) => {
    const { severity, code, advice } = group[0] as Finding;
    return [
      `${COLOURS[severity](severity)} ${bold(code)}`,
      ...group.map(({ flow, evidence }) => `  ${flow === null ? '' : `${bold(plain(flow))}: `}${plain(evidence)}`),
      `  ${dim('Next:')} ${plain(advice)}`,
    ].join('\n');
  });
  return [...blocks, dim(`${plural(findings.length, 'finding')}.`)].join('\n\n');
}
