import { eventKeyOf } from '../engine/intake/sender-events.ts';
import type { ConfiguredDestination, Flow } from '../engine/model.ts';
import type { WorkbenchPorts } from '../trial/workbench.ts';
import type { OwnEngine } from './engine.ts';
import { buildFlow } from './flows.ts';
import type { Host } from './options.ts';

/** Stands in for a destination that has not been chosen. Only what it would be handed is shown. */
const NOWHERE = { handler() {}, idempotency: 'none' };

export function workbenchPorts(
  engine: OwnEngine,
  destinations: Map<string, ConfiguredDestination>,
  host: Host,
): WorkbenchPorts {
  const config: { path: string; flows?: WorkbenchPorts['written'] } | undefined = host.config;
  const built = new Map<string, Promise<Flow>>();
  return {
    destinations: [...destinations.keys()],
    written: config?.flows,
    newFlow(name, from, to) {
      const sender = engine.sources.get(from)?.sender;
      const key = sender && eventKeyOf(sender) ? undefined : 'body.id';
      const build = () =>
        to === undefined
          ? buildFlow(engine, name, { from, key, ...NOWHERE }, new Map())
          : buildFlow(engine, name, { from, key, to }, destinations);
      return built.getOrInsertComputed(JSON.stringify([from, to]), build);
    },
  };
}
