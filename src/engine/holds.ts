import { apiGate } from '../core/gate.ts';
import type { Text } from '../core/sentences/index.ts';
import { sleep, systemClock } from '../io/clock.ts';
import { PERMIT_MS } from './delivery/permit.ts';
import { checkFlowName, type Outlined } from './flows.ts';
import type { Engine } from './model.ts';

export interface HoldRequest {
  /** `person` unless set. Each name lifts only its own hold. */
  name?: string | undefined;
  who: string;
  reason?: Text | undefined;
}

export interface Paused {
  flow: string;
  wasPaused: boolean;
  /** Attempts that had already started, and are left to finish. */
  stillRunning: number;
}

const CHECK_EVERY_MS = 25;

/** Holds a flow's delivery, and returns once no worker will start another of its jobs. Intake goes on. */
export async function pause(
  engine: Outlined & Pick<Engine, 'wake'>,
  flow: string,
  { name = 'person', who, reason }: HoldRequest,
): Promise<Paused> {
  const { store } = engine;
  await checkFlowName(engine, flow);
  const isNew = await store.hold({ flow, name, who, reason: reason ?? null });
  engine.wake(flow);
  // In real time, whatever clock the engine has: it is waiting for other processes.
  const inForceAt = performance.now() + PERMIT_MS * 1.5;
  let stillRunning = await store.countRunning(flow);
  while (stillRunning > 0 && performance.now() < inForceAt) {
    await sleep(systemClock, CHECK_EVERY_MS);
    stillRunning = await store.countRunning(flow);
  }
  return { flow, wasPaused: !isNew, stillRunning };
}

export interface Resumed {
  flow: string;
  lifted: string[];
  /** Holds that are someone else's to lift. */
  remaining: string[];
  /** The breaker was holding its destination, and probes now. */
  isProbing: boolean;
}

/** A person's resume also lifts the hold left by a restore, and makes a waiting breaker probe at once. */
export async function resume(engine: Engine, flow: string, { name = 'person', who }: HoldRequest): Promise<Resumed> {
  const { store } = engine;
  await checkFlowName(engine, flow);
  const lifted: string[] = [];
  for (const each of name === 'person' ? [name, 'restore'] : [name])
    if (await store.lift({ flow, name: each, who })) lifted.push(each);
  const destination = engine.flows.get(flow)?.destination.name;
  const apis = name === 'person' && destination !== undefined ? engine.apisOf(destination) : [];
  for (const api of apis) await store.probeNow(apiGate(api));
  const isProbing = name === 'person' && destination !== undefined && (await store.probeNow(destination));
  engine.wake(flow);
  const remaining = (await store.holds()).filter((hold) => hold.flow === flow).map((hold) => hold.name);
  return { flow, lifted, remaining, isProbing };
}
