import { createPullReceiver } from '../engine/delivery/pull-receiver.ts';
import { type Receiver, createReceiver } from '../engine/intake/receiver.ts';
import { Workroom } from '../engine/intake/workroom.ts';
import { Budget } from './body.ts';
import type { ServerContext } from './context.ts';

const ROUTE = /^\/(hooks|callbacks|pull|relay)\/([^/]+)(\/.*)?$/;

export interface IntakeRoute {
  receiver: Receiver;
  budget: Budget;
  /** Its requests may wait for long, and must know if the caller hangs up. */
  waits?: boolean;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** Finds the route for a path: `/hooks/SOURCE`, `/callbacks/TOKEN`, `/pull/DESTINATION` or `/relay/NAME/…`. */
export function createIntakeRoutes({ engine, callbacks, relays }: ServerContext) {
  const budgets = new Map<string, Budget>();
  const routeTo = (receiver: Receiver | undefined, name: string): IntakeRoute | undefined =>
    receiver && { receiver, budget: budgets.getOrInsert(name, new Budget()) };
  const workroom = new Workroom();
  const hooks = new Map<string, IntakeRoute | undefined>();
  for (const source of engine.sources.values()) {
    const flows = source.fetchFlow
      ? [source.fetchFlow]
      : [...engine.flows.values()].filter((flow) => flow.source === source);
    const path = `/hooks/${source.name}`;
    if (source.sender) hooks.set(path, routeTo(createReceiver(engine, source, flows, workroom), path));
  }
  const pulls = new Map<string, IntakeRoute>();
  for (const { destination } of engine.flows.values()) {
    if (!destination.policy.isPulled) continue;
    pulls.set(destination.name, {
      receiver: createPullReceiver(engine, destination),
      budget: new Budget(),
      waits: true,
    });
  }

  return (path: string, isDirectLoopback: () => boolean): IntakeRoute | undefined => {
    const hook = hooks.get(path);
    if (hook) return hook;
    const [, kind, segment = '', rest = ''] = ROUTE.exec(path) ?? [];
    const name = decoded(segment);
    if (kind === 'relay')
      return routeTo(relays.receiverFor(name, { path: rest, isDirectLoopback: isDirectLoopback() }), `/relay/${name}`);
    if (rest.length > 1) return undefined;
    if (kind === 'pull') return pulls.get(name);
    return kind === 'callbacks'
      ? routeTo(callbacks?.receiverFor(name), kind)
      : (kind && hooks.get(`/hooks/${name}`)) || undefined;
  };
}
