import type { Finding, Verdict } from '../library/types.ts';
import { plural } from '../core/units.ts';
import { bold, dim, green, plain, red, yellow } from './text.ts';

const COLOURS = { critical: red, warning: yellow, notice: dim };

function evidenceLine({ flow, flows = flow === null ? [] : [flow], evidence }: Finding): string {
  return `  ${flows.length === 0 ? '' : `${bold(plain(flows.join(', ')))}: `}${plain(evidence)}`;
}

/** Findings that call for the same next step are shown as one. */
export function findingsText(findings: Finding[]): string {
  if (findings.length === 0) return green('Nothing is wrong.');
  const groups = Map.groupBy(findings, ({ severity, code, advice }) => `${severity} ${code} ${advice}`);
  const blocks = [...groups.values()].map((group) => {
    const { severity, code, advice } = group[0] as Finding;
    return [
      `${COLOURS[severity](severity)} ${bold(code)}`,
      ...group.map(evidenceLine),
      `  ${dim('Next:')} ${plain(advice)}`,
      ...group.flatMap(({ id }) => (id ? dim(`  To acknowledge it: refloat acknowledge ${plain(id)}`) : [])),
    ].join('\n');
  });
  return [...blocks, dim(`${plural(findings.length, 'finding')}.`)].join('\n\n');
}

export function verdictText({ findings, wrong, lost }: Verdict): string {
  if (findings.length === 0) return green(`${wrong.text}.`);
  return `${findingsText(findings)}${lost.level === 'green' ? '' : ` ${bold(`Was anything lost? ${lost.text}.`)}`}`;
}
