import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { type Config, readConfig } from '../config/read.ts';
import { isRecord } from '../core/json.ts';
import { Secrets } from '../core/secrets.ts';
import type { GuardConfig, GuardFlows, GuardPorts } from '../guard/index.ts';
import { isAddress } from '../guard/policy-source.ts';
import type { Refloat } from '../index.ts';
import { type LogLevel, createLogger } from '../io/log.ts';
import type { CommonFlags } from './command.ts';
import { openApp } from './open.ts';

export interface GuardFlags extends CommonFlags {
  policy?: string;
}

/** The store is opened only once a flow is looked up, since the guard has to work when the store does not. */
function flowsOnDemand(flags: GuardFlags, { options }: Config): GuardFlows & { close(): Promise<void> } {
  let opening: Promise<Refloat> | undefined;
  async function flows(): Promise<GuardFlows> {
    opening ??= openApp(flags).catch((error: unknown) => {
      opening = undefined;
      throw error;
    });
    const { engine } = await opening;
    return (await import('../library/parts.ts')).flowsForGuard(engine);
  }
  return {
    names: () => (isRecord(options.flows) ? Object.keys(options.flows) : []),
    pause: async (name) => (await flows()).pause(name),
    resume: async (name) => (await flows()).resume(name),
    isPaused: async (name) => (await flows()).isPaused(name),
    close: async () => (await opening?.catch(() => undefined))?.stop(),
  };
}

/** Runs `work` on the config's `guard` and `alerts`, or on the defaults where there is no refloat.yml. */
export async function withGuardConfig<T>(
  flags: GuardFlags,
  command: Command,
  level: LogLevel,
  work: (config: GuardConfig, ports: GuardPorts) => Promise<T>,
  alsoRead: string[] = [],
): Promise<T> {
  const hasConfig = command.getOptionValueSource('config') !== 'default' || existsSync(flags.config);
  const file = hasConfig ? readConfig(flags.config, ['guard', 'alerts', 'name', 'language', ...alsoRead]) : undefined;
  const { guard = {}, alerts, name, language, listen } = file?.options ?? {};
  const policy = flags.policy && { policy: isAddress(flags.policy) ? flags.policy : resolve(flags.policy) };
  const options = isRecord(guard) || guard === null ? { ...guard, ...policy } : guard;

  const secrets = new Secrets();
  secrets.addFrom({ options, alerts });
  for (const secret of file?.secrets ?? []) secrets.add(secret);
  const log = createLogger(level, secrets.redact);
  const flows = file && flowsOnDemand(flags, file);
  try {
    const ports = { baseDir: file?.baseDir ?? process.cwd(), log, conceal: secrets.add.bind(secrets), flows };
    return await work({ options, alerts, name, language, listen }, ports);
  } catch (error) {
    throw file ? file.explain(error) : error;
  } finally {
    await flows?.close();
  }
}
