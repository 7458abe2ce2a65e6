import { resolve } from 'node:path';
import { ConfiguredApis } from '../apis/index.ts';
import type { Address } from '../core/address.ts';
import type { Connector } from '../core/ports/connector.ts';
import type { HttpClient } from '../core/ports/http.ts';
import { Secrets } from '../core/secrets.ts';
import { SECOND } from '../core/units.ts';
import { Counter } from '../engine/upkeep/counter.ts';
import type { Engine } from '../engine/model.ts';
import type { Worker } from '../engine/delivery/worker.ts';
import { systemClock } from '../io/clock.ts';
import { createHttpClient } from '../io/http.ts';
import { concealing, createLogger } from '../io/log.ts';
import { isPostgres, openStore } from '../store/index.ts';
import { openExistingStore } from './check-store.ts';
import type { Host } from './options.ts';
import type { Settings } from './schemas.ts';

/** The engine as its owner holds it. */
export interface OwnEngine extends Engine {
  publicUrl: string;
  worker: Worker | undefined;
  apis: ConfiguredApis;
  close(): Promise<void>;
}

export function urlOf({ host, port }: Address): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** An engine on an open store, with no flows yet. */
export async function openEngine(settings: Settings, host: Host): Promise<OwnEngine> {
  const { baseDir = process.cwd(), clock = systemClock } = host;
  const secrets = new Secrets();
  secrets.addFrom(settings);
  for (const secret of host.secrets ?? []) secrets.add(secret);
  const log =
    typeof settings.log === 'string'
      ? createLogger(settings.log, secrets.redact)
      : concealing(settings.log, secrets.redact);

  const isPath = !isPostgres(settings.store) && settings.store !== ':memory:';
  const location = isPath ? resolve(baseDir, settings.store) : settings.store;
  const store = await openStore({
    location,
    clock: host.clock,
    random: host.random,
    inline: host.inlineStore,
    ifMissing: host.ifStoreMissing,
  });
  const counter = new Counter(store, clock);
  const closers: (() => Promise<void> | void)[] = [];

  const { configuredStore = settings.store } = host;
  const isStandIn = store.location === ':memory:' && configuredStore !== ':memory:';
  const openRealStore = isStandIn ? () => openExistingStore(configuredStore, baseDir) : undefined;
  let apis: ConfiguredApis | undefined;

  const engine: OwnEngine = {
    store,
    clock,
    log,
    secrets,
    baseDir,
    name: settings.name,
    owner: settings.owner,
    timezone: settings.timezone,
    language: settings.language,
    publicUrl: settings.publicUrl ?? urlOf(settings.listen),
    sources: new Map(),
    flows: new Map(),
    lookups: new Map(),
    connectors: settings.connectors as Record<string, Connector>,
    reporters: new Map(),
    tryListeners: new Set(),
    worker: undefined,
    get apis() {
      return (apis ??= new ConfiguredApis(engine, openRealStore));
    },
    apisOf: (destination) => engine.apis.usedBy(destination),

    contextFor(scope, { timeoutMs = 30 * SECOND, connectTimeoutMs, connections } = {}) {
      // The far side may have closed an idle connection. A request on it is in doubt, which under `none` needs a person.
      const avoidsIdleConnections = () =>
        engine.flows
          .values()
          .some(
            ({ policy: { destination } }) =>
              scope === `destination:${destination.name}` && destination.idempotency === 'none',
          );
      const http: HttpClient = createHttpClient({ connectTimeoutMs, connections, avoidsIdleConnections });
      closers.push(() => http.close());
      const name = scope.slice(scope.indexOf(':') + 1);
      return {
        name,
        baseDir,
        timezone: settings.timezone,
        http,
        clock,
        log,
        notes: store.notes(scope),
        timeoutMs,
        apis: engine.apis.seenFrom(scope),
        conceal: (secret) => secrets.add(secret, scope),
      };
    },
    submit(entries) {
      const stored = store.add(entries);
      if (!engine.worker) return stored;
      const wake = () => {
        let last: string | undefined;
        for (const { flow } of entries) if (flow !== last) engine.wake((last = flow));
      };
      // In this process the claim follows the add in the same commit. A server would not see the jobs yet.
      if (store.isRemote) stored.then(wake, () => {});
      else wake();
      return stored;
    },
    wake: (flow) => engine.worker?.wake(flow),
    pullsAt: (destination) => engine.worker?.pullsAt(destination),
    count: (scope, name, amount) => counter.add(scope, name, amount),
    onClose: (task) => void closers.push(task),
    async close() {
      await Promise.allSettled(closers.splice(0).map(async (task) => task()));
      await counter.close();
      await store.close();
    },
  };
  return engine;
}
