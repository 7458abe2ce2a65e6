import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { createNotifiers } from '../connectors/notifiers.ts';
import { createRole } from '../connectors/registry.ts';
import { OptionsError } from '../core/errors.ts';
import type { Switch } from '../core/ports/host.ts';
import type { Clock, Logger } from '../core/ports/runtime.ts';
import { installationName, parseOptions } from '../core/schema.ts';
import { Secrets } from '../core/secrets.ts';
import { LANGUAGES } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { systemClock } from '../io/clock.ts';
import { createHttpClient } from '../io/http.ts';
import { silentLogger } from '../io/log.ts';
import { memoryNotes } from '../io/memory-notes.ts';
import { Inventory } from './inventory.ts';
import { byConnector, parseSettings } from './options.ts';
import { policySource } from './policy-source.ts';
import { type GuardFlows, flowSwitch, pretendSwitch } from './switches.ts';
import { withUps } from './ups.ts';

/** The `guard` section of the config and what it uses of the rest, as written. */
export interface GuardConfig {
  options?: unknown;
  alerts?: unknown;
  name?: unknown;
  language?: unknown;
  /** Where `refloat serve` answers the guard's routes too. */
  listen?: unknown;
}

export interface GuardPorts {
  /** Relative paths start here. */
  baseDir: string;
  clock?: Clock | undefined;
  log?: Logger | undefined;
  /** Is told each credential, to keep it out of the log. */
  conceal?: ((secret: string) => void) | undefined;
  flows?: GuardFlows | undefined;
  /** Reads the real host, but stops nothing, sends nothing and saves nothing. */
  dryRun?: boolean | undefined;
}

export type Parts = Awaited<ReturnType<typeof assemble>>;

function stopController(): AbortController {
  const controller = new AbortController();
  // Every look-up of a round listens to it at once.
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Builds everything that the guard talks to, without opening a connection. */
export async function assemble(config: GuardConfig, ports: GuardPorts) {
  const { baseDir, clock = systemClock, log = silentLogger, flows, dryRun = false } = ports;
  const settings = parseSettings(config.options);
  const alerts = parseOptions(byConnector, config.alerts ?? {}, ['alerts']);
  const language = parseOptions(z.enum(LANGUAGES).default('en'), config.language, ['language']);
  const secrets = new Secrets();
  secrets.addFrom(config.options);
  secrets.addFrom(alerts);
  const conceal = (secret: string) => {
    secrets.add(secret);
    ports.conceal?.(secret);
  };
  const http = createHttpClient();
  const context = { name: 'guard', baseDir, http, clock, log, conceal, notes: memoryNotes(), timeoutMs: 10 * SECOND };

  async function createSwitch(connector: string, options: unknown): Promise<Switch> {
    const path = ['guard', 'services', connector];
    if (connector !== 'flows') return createRole({ connector, role: 'switch', options, path }, context);
    if (flows && options === true) return flowSwitch(flows);
    throw new OptionsError([{ path, message: flows ? 'This must be true or false.' : 'There are no flows here.' }]);
  }

  const switches = new Map<string, Switch>();
  for (const [place, options] of Object.entries(settings.services)) {
    if (options === false) continue;
    const real = await createSwitch(place, options === true && place !== 'flows' ? {} : options);
    switches.set(place, dryRun ? pretendSwitch(real) : real);
  }
  const [connector = '', options] = Object.entries(settings.metrics)[0] ?? [];
  const gauge = await createRole({ connector, role: 'gauge', options, path: ['guard', 'metrics', connector] }, context);
  const notifiers = await createNotifiers(alerts, context);
  if (dryRun) notifiers.clear();

  let stopping = stopController();
  const limits: { signal: AbortSignal; clock: Clock } = { signal: stopping.signal, clock };
  const inventory = new Inventory(switches, limits);

  return {
    alerts,
    name: parseOptions(installationName, config.name, ['name']),
    language,
    settings,
    baseDir,
    clock,
    log,
    dryRun,
    http,
    limits,
    gauge: settings.ups ? withUps(gauge, settings.ups, clock) : gauge,
    inventory,
    notifiers,
    places: [...switches.keys()],
    source: policySource(settings, context),
    redact: secrets.redact,
    abort: () => stopping.abort(new Error('The guard is stopping.')),
    /** Undoes `abort`. What `close` closed opens again when it is next used. */
    reopen() {
      if (stopping.signal.aborted) limits.signal = (stopping = stopController()).signal;
    },
    close: async () => {
      for (const notifier of notifiers.values()) await notifier.close?.();
      await Promise.all([inventory.close(), http.close()]);
    },
  };
}
