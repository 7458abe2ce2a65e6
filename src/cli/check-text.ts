import { relative } from 'node:path';
import type { ConfigReport } from '../config/check.ts';
import type { Worded } from '../core/sentences/index.ts';
import { plural } from '../core/units.ts';
import type { Connection } from '../library/types.ts';
import { dim, green, plain, red, table, yellow } from './text.ts';

function connectionLine({ name, ok, skipped, problem }: Connection): string {
  if (skipped) return dim(`not tried  ${name}: ${problem ?? 'it cannot be tried without writing'}`);
  return ok ? `${green('ok')}         ${name}` : `${red('FAILED')}     ${name}: ${plain(problem ?? '')}`;
}

function verdict({ config, ok, warnings, connections, findings }: Worded<ConfigReport>): string {
  const valid = `${relative('', config)} is valid${warnings.length > 0 ? `, with ${plural(warnings.length, 'warning')}` : ''}`;
  if (ok) return green(`${valid}.`);
  const failed = connections.filter(({ ok, skipped }) => !ok && !skipped).length;
  const faults = [
    failed > 0 && `${plural(failed, 'connection')} failed`,
    findings.length > 0 && 'the commit check failed',
  ];
  return red(`${valid}, but ${faults.filter(Boolean).join(' and ')}.`);
}

export function checkText(report: Worded<ConfigReport>, commit: string | undefined): string {
  const { flows, warnings, connections, findings } = report;
  const rows = flows.map(({ name, from, to, idempotency }) => [name, from ?? '', to, idempotency]);
  return [
    rows.length > 0 && table(['flow', 'from', 'to', 'idempotency'], rows),
    ...warnings.map(
      ({ at, path, evidence, advice }) =>
        `${at}: ${yellow('warning')}: ${plain(`${path.join('.')}: ${evidence}\n  ${advice}`)}`,
    ),
    connections.map(connectionLine).join('\n'),
    ...findings.map(({ evidence, advice }) => `${red(plain(evidence))}\n  ${plain(advice)}`),
    commit && findings.length === 0 && `The checkout contains ${commit}.`,
    verdict(report),
  ]
    .filter(Boolean)
    .join('\n\n');
}
