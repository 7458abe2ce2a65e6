import { Guard } from './guard.ts';
import { type GuardConfig, type GuardPorts, assemble } from './parts.ts';

export { type GuardReport, checkGuard } from './check.ts';
export { type WatchdogFiles, writeWatchdog } from './install.ts';
export { type Simulation, simulateGuard } from './simulate.ts';
export type { Guard, RoundResult } from './guard.ts';
export type { GuardOptions } from './options.ts';
export type { GuardConfig, GuardPorts } from './parts.ts';
export type { GuardHealth, GuardStatus, SignalStatus } from './status.ts';
export type { GuardFlows } from './switches.ts';

/**
 * Builds the guard from the `guard` and `alerts` sections. It opens nothing until it is started.
 *
 *     const guard = await createGuard({ options: { policy: 'policy.yml', services: { docker: {} } } }, { baseDir: '.' });
 *     await guard.start();
 */
export async function createGuard(config: GuardConfig, ports: GuardPorts): Promise<Guard> {
  return new Guard(await assemble(config, ports));
}
