import { once } from 'node:events';
import type { Command } from 'commander';
import { codeOf } from '../../core/errors.ts';
import { worded } from '../../core/sentences/index.ts';
import type { Guard, GuardReport, RoundResult } from '../../guard/index.ts';
import { EXIT, addCommand, print, stopSignal } from '../command.ts';
import type { GuardFlags } from '../guard-config.ts';

interface RunFlags extends GuardFlags {
  once?: boolean;
  dryRun?: boolean;
}

async function load() {
  const modules = [import('../../guard/index.ts'), import('../guard-config.ts'), import('../guard-text.ts')] as const;
  const [guard, config, text] = await Promise.all(modules);
  return { ...guard, ...config, ...text };
}

function exitOfRound({ health, policy, alerts, findings }: RoundResult): number {
  if (!health.ok) return EXIT.couldNotRun;
  const isUrgent =
    alerts.some(({ level }) => level === 'critical') || findings.some(({ severity }) => severity === 'critical');
  return policy.problem || isUrgent ? EXIT.foundProblem : EXIT.fine;
}

function exitOfReport({ findings }: GuardReport): number {
  const faults = findings.filter(({ severity }) => severity === 'critical');
  if (faults.some(({ code }) => code !== 'unreachable')) return EXIT.foundProblem;
  return faults.length > 0 ? EXIT.couldNotRun : EXIT.fine;
}

async function runOnce(guard: Guard, flags: RunFlags): Promise<void> {
  const { roundText } = await load();
  const result = worded(await (flags.dryRun ? guard.preview() : guard.round()));
  print(flags, result, () => roundText(result, Boolean(flags.dryRun)), exitOfRound(result));
  await guard.standIn();
}

async function runUntil(ended: Promise<unknown>, guard: Guard, flags: RunFlags): Promise<void> {
  await guard.start();
  // Joins the first round, since a guard that has never had a policy should not seem to be running.
  await guard.round().catch((error: unknown) => {
    if (codeOf(error) === 'invalid_policy') throw error;
  });
  await ended;
  if (flags.json) print(flags, worded(guard.status()), () => '');
}

async function run(flags: RunFlags, command: Command): Promise<void> {
  const { createGuard, withGuardConfig } = await load();
  await withGuardConfig(flags, command, flags.once ? 'warn' : 'info', async (config, ports) => {
    const guard = await createGuard(config, { ...ports, dryRun: flags.dryRun });
    const ended = once(stopSignal(), 'abort').then(() => guard.stop());
    await (flags.once ? runOnce(guard, flags) : runUntil(ended, guard, flags)).finally(() => guard.stop());
  });
}

async function check(flags: GuardFlags, command: Command): Promise<void> {
  const { checkGuard, withGuardConfig, reportText } = await load();
  const report = await withGuardConfig(flags, command, 'warn', checkGuard).then(worded);
  print(flags, report, () => reportText(report), exitOfReport(report));
}

async function simulate(series: string[], flags: GuardFlags & { stopTime?: string }, command: Command): Promise<void> {
  const { simulateGuard, withGuardConfig, simulationText } = await load();
  const { duration, parseOptions } = await import('../../core/schema.ts');
  const stopMs = parseOptions(duration.optional(), flags.stopTime, ['--stop-time']);
  const result = await withGuardConfig(flags, command, 'warn', (config, ports) =>
    simulateGuard(config, ports, series, { stopMs }).then(worded),
  );
  print(flags, result, () => simulationText(result));
}

async function install(flags: GuardFlags & { out: string }, command: Command): Promise<void> {
  const { writeWatchdog, withGuardConfig, installText } = await load();
  const written = await withGuardConfig(
    flags,
    command,
    'warn',
    (config, ports) => writeWatchdog(config, ports, flags.out).then(worded),
    ['listen'],
  );
  print(flags, written, () => installText(flags.out, written));
}

export function register(program: Command): void {
  const guard = program.command('guard').description('stop services by tier when the host runs short');
  const add = (usage: string, description: string) =>
    addCommand(guard, usage, description).option('--policy <file>', 'a path or an address, in place of guard.policy');

  add('run', 'watch the host, and act on the policy')
    .option('--once', 'run one round')
    .option('--dry-run', 'stop, send and save nothing')
    .action(run);
  add('check', 'hold the policy against the real services, metrics and devices').action(check);
  add('simulate', 'show what a series of readings would do')
    .argument('<readings...>', 'signals and how long they last, such as ram=94@3m ram=60,cpu=40@15m')
    .option('--stop-time <duration>', 'how long a service takes to stop, where the guard has not timed it')
    .action(simulate);
  add('install-watchdog', 'write the watchdog and its systemd units, to copy to a Proxmox host')
    .requiredOption('--out <dir>', 'the folder to write them to')
    .action(install);
}
