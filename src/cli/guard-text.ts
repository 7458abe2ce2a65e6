import type { Finding } from '../core/finding.ts';
import type { Worded } from '../core/sentences/index.ts';
import { formatDuration } from '../core/units.ts';
import type { GuardReport, RoundResult, SignalStatus, Simulation, WatchdogFiles } from '../guard/index.ts';
import { bold, dim, formatTime, green, plain, red, table, yellow } from './text.ts';

const COLOURS = { critical: red, warning: yellow, notice: dim, resolved: green };
const sections = (...parts: (string | false)[]) => parts.filter(Boolean).join('\n\n');
const indented = (text: string) => plain(text).replace(/^/gm, '  ');

type Signal = Worded<SignalStatus> & { watchdog?: boolean };

function signalsTable(signals: Signal[], lastHeading: string, last: (signal: Signal) => string): string {
  const hasLastStep = signals.some(({ lastStep }) => lastStep !== null);
  const rows = signals.map((signal) => {
    const { name, unit, value, direction, restoreBelow, restoreAbove } = signal;
    const shown = (level: number) => `${Number(level.toFixed(unit ? 1 : 3))}${unit}`;
    const limit = (level: number | null, side: string = direction) => (level === null ? '' : `${side} ${shown(level)}`);
    return [
      name,
      value === null ? 'unknown' : `${shown(value)}${signal.isOnMains ? ', on mains' : ''}`,
      limit(signal.threshold),
      limit(signal.emergency),
      ...(hasLastStep ? [limit(signal.lastStep)] : []),
      limit(restoreBelow, 'below') || limit(restoreAbove, 'above'),
      last(signal),
    ];
  });
  const limits = ['Threshold', 'Emergency', ...(hasLastStep ? ['Last step'] : []), 'Restore'];
  return table(['Signal', 'Now', ...limits, lastHeading], rows);
}

function findingText({ severity, evidence, advice }: Worded<Finding>): string {
  return `${COLOURS[severity](severity)}: ${plain(evidence)}\n${indented(advice)}`;
}

function alertText({ level, title, message }: Worded<Simulation>['steps'][number]): string {
  return `${COLOURS[level](plain(title))}\n${indented(message)}`;
}

export function roundText(result: Worded<RoundResult>, isDryRun: boolean): string {
  const { at } = result;
  const lasted = ({ pastSince }: Signal) =>
    at && pastSince !== null ? yellow(`past it for ${formatDuration(at - pastSince)}`) : '';
  // They would speak of a step that was only imagined as if it had been taken.
  const findings = isDryRun && result.alerts.length > 0 ? [] : result.findings;
  return sections(
    isDryRun && bold('Dry run: nothing was changed. This is the next step if these readings last.'),
    signalsTable(result.signals, '', lasted),
    ...(result.alerts.length > 0 ? result.alerts.map(alertText) : ['No step to take.']),
    result.places.length === 0 && yellow('Nothing can be stopped until refloat.yml has guard.services.'),
    ...findings.map(findingText),
    result.restoreAt !== null && `Restoring begins at ${formatTime(result.restoreAt)} if the calm holds.`,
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
    chain.length > 0 && table(['Step', 'Tier', 'Service', 'Where', 'State', 'Watchdog can stop it'], links),
    signals.length > 0 && signalsTable(signals, 'Watchdog sees it', ({ watchdog }) => (watchdog ? 'yes' : 'no')),
    devices.length > 0 && table(['Device', 'At power-on'], powerOn),
    ...findings.map(findingText),
    findings.every(({ severity }) => severity !== 'critical') && green('The policy is valid.'),
  );
}

export function simulationText({ steps, stopped, notes }: Worded<Simulation>): string {
  return sections(
    ...steps.map(
      (step) => `${bold(step.at === 0 ? 'At once' : `After ${formatDuration(step.at)}`)}: ${alertText(step)}`,
    ),
    steps.length === 0 ? 'Nothing would happen.' : `Stopped at the end: ${stopped.join(', ') || 'nothing'}`,
    dim(plain(notes.join('\n'))),
  );
}

export function installText(dir: string, { files, kept, notes }: Worded<WatchdogFiles>): string {
  const commands = [
    'install -m 755 refloat-watchdog /usr/local/sbin/',
    'install -m 600 refloat-watchdog.env /etc/',
    ...files.filter((name) => name.endsWith('.yml')).map((name) => `install -m 644 ${name} /etc/`),
    'install -m 644 *.service *.timer *.slice /etc/systemd/system/',
    'systemctl daemon-reload && systemctl enable --now refloat-watchdog.timer',
  ];
  return sections(
    `Wrote to ${plain(dir)}:\n${indented(files.map((name) => (kept.includes(name) ? `${name} (kept as it was)` : name)).join('\n'))}`,
    ...notes.map((note) => yellow(plain(note))),
    `Fill in refloat-watchdog.env, copy the folder to the Proxmox host, and run there as root:\n${indented(commands.join('\n'))}`,
  );
}
