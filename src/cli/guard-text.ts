import type { Worded } from '../core/sentences/index.ts';
import { formatDuration } from '../core/units.ts';
import type { GuardReport, RoundResult, SignalStatus, Simulation } from '../guard/index.ts';
import { bold, dim, formatTime, green, plain, red, table, yellow } from './text.ts';

const COLOURS = { critical: red, warning: yellow, notice: dim, resolved: green };
const sections = (...parts: (string | false)[]) => parts.filter(Boolean).join('\n\n');
const indented = (text: string) => plain(text).replace(/^/gm, '  ');

function signalsTable(signals: Worded<SignalStatus>[], now?: number | null): string {
  const rows = signals.map(({ name, unit, value, threshold, emergency, restoreBelow, pastSince }) => {
    const shown = (level: number) => `${Number(level.toFixed(unit ? 1 : 3))}${unit}`;
    const lasted = now && pastSince !== null ? yellow(`past it for ${formatDuration(now - pastSince)}`) : '';
    const limits = [shown(threshold), emergency === null ? '' : shown(emergency), shown(restoreBelow)];
    return [name, value === null ? 'unknown' : shown(value), ...limits, lasted];
  });
  return table(['Signal', 'Now', 'Threshold', 'Emergency', 'Restore below', ''], rows);
}

function alertText({ level, title, message }: Worded<Simulation>['steps'][number]): string {
  return `${COLOURS[level](plain(title))}\n${indented(message)}`;
}

export function roundText(result: Worded<RoundResult>, isDryRun: boolean): string {
  const stopped = result.stopped.map(({ service }) => service).join(', ');
  return sections(
    isDryRun && bold('Dry run: nothing was changed. This is the next step if these readings last.'),
    signalsTable(result.signals, result.at),
    ...(result.alerts.length > 0 ? result.alerts.map(alertText) : ['No step to take.']),
    result.places.length === 0 && yellow('Nothing can be stopped until refloat.yml has guard.services.'),
    result.alerts.length === 0 && result.policy.problem !== undefined && red(plain(result.policy.problem)),
    !isDryRun && stopped !== '' && `Stopped by the guard: ${plain(stopped)}`,
    result.restoreAt !== null && `Restoring begins at ${formatTime(result.restoreAt)} if the calm holds.`,
    result.health.reason !== undefined && red(plain(result.health.reason)),
  );
}

export function reportText({ chain, signals, devices, findings }: Worded<GuardReport>): string {
  const links = chain.map(({ step, tier, label, service, needsEmergency, place, state, watchdog }) => [
    step,
    plain(`${tier} ${label}${needsEmergency ? ' (emergency)' : ''}`),
    service,
    place ?? '',
    state,
    watchdog === null ? '' : watchdog ? 'yes' : 'no',
  ]);
  const powerOn = devices.map(({ name, powerOn }) => [plain(name), plain(powerOn ?? 'unknown')]);
  return sections(
    chain.length > 0 && table(['Step', 'Tier', 'Service', 'Where', 'State', 'Watchdog'], links),
    signals.length > 0 && signalsTable(signals),
    devices.length > 0 && table(['Device', 'At power-on'], powerOn),
    ...findings.map(
      ({ severity, evidence, advice }) => `${COLOURS[severity](severity)}: ${plain(evidence)}\n${indented(advice)}`,
    ),
    findings.every(({ severity }) => severity !== 'critical') && green('The policy is valid.'),
  );
}

export function simulationText({ steps, stopped }: Worded<Simulation>): string {
  return sections(
    ...steps.map(
      (step) => `${bold(step.at === 0 ? 'At once' : `After ${formatDuration(step.at)}`)}: ${alertText(step)}`,
    ),
    steps.length === 0 ? 'Nothing would happen.' : `Stopped at the end: ${stopped.join(', ') || 'nothing'}`,
  );
}

export function installText(dir: string, { files, kept }: { files: string[]; kept: string[] }): string {
  const commands = [
    'install -m 755 refloat-watchdog /usr/local/sbin/',
    'install -m 600 refloat-watchdog.env /etc/',
    ...files.filter((name) => name.endsWith('.yml')).map((name) => `install -m 644 ${name} /etc/`),
    'install -m 644 *.service *.timer *.slice /etc/systemd/system/',
    'systemctl daemon-reload && systemctl enable --now refloat-watchdog.timer',
  ];
  return sections(
    `Wrote to ${plain(dir)}:\n${indented(files.map((name) => (kept.includes(name) ? `${name} (kept as it was)` : name)).join('\n'))}`,
    `Fill in refloat-watchdog.env, copy the folder to the Proxmox host, and run there as root:\n${indented(commands.join('\n'))}`,
  );
}
