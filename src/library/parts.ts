import { inWords, say } from '../core/sentences/index.ts';
import { type Doctor, createDoctor } from '../doctor/index.ts';
import { waitsChore } from '../engine/delivery/links.ts';
import { configureStore } from '../engine/flows.ts';
import { pause, resume } from '../engine/holds.ts';
import { setUpChore } from '../engine/ledger/config-changes.ts';
import { createLookups } from '../engine/lookups/index.ts';
import type { Chore, Engine, ConfiguredDestination } from '../engine/model.ts';
import type { Guard, GuardConfig, GuardFlows, GuardPorts } from '../guard/index.ts';
import { type Recovery, createRecovery } from '../recovery/index.ts';
import { type Relays, createRelays } from '../relay/index.ts';
import { inboxFindings } from '../trial/findings.ts';
import { linkChains } from './chains.ts';
import type { OwnEngine } from './engine.ts';
import type { WorkbenchPorts } from '../trial/workbench.ts';
import { buildFlow } from './flows.ts';
import { introduceNeighbours } from './neighbours.ts';
import type { Host } from './options.ts';
import { mistake, Mistakes, type GivenAfter, type Settings } from './schemas.ts';
import { buildSource } from './sources.ts';
import { buildDestination } from './destinations.ts';
import { workbenchPorts } from './workbench.ts';

export interface Parts {
  recovery: Recovery;
  doctor: Doctor;
  relays: Relays;
  guard: Guard | undefined;
  guardSetup: [GuardConfig, GuardPorts] | undefined;
  workbench: WorkbenchPorts;
  chores: Chore[];
}

/** The flows as services that the guard can stop, under a hold of its own. */
export function flowsForGuard(engine: Engine): GuardFlows {
  const request = { name: 'guard', who: 'guard', reason: inWords(say('guard.hold'), engine.language) };
  return {
    names: () => [...engine.flows.keys()],
    pause: async (flow) => void (await pause(engine, flow, request)),
    resume: async (flow) => void (await resume(engine, flow, request)),
    isPaused: async (flow) =>
      (await engine.store.holds()).some((hold) => hold.flow === flow && hold.name === request.name),
  };
}

function guardSetupOf(engine: Engine, { guard, alerts, name, language }: Settings): Parts['guardSetup'] {
  if (guard === undefined) return undefined;
  const { baseDir, clock, log, secrets } = engine;
  return [
    { options: guard, alerts, name, language },
    { baseDir, clock, log, conceal: (secret) => secrets.add(secret), flows: flowsForGuard(engine) },
  ];
}

/** Fills the engine with what the settings describe, and builds the features on it. It connects to nothing. */
export async function buildParts(engine: OwnEngine, settings: Settings, host: Host): Promise<Parts> {
  const { listen, admin } = settings;
  if (admin && admin.port !== 0 && admin.port === listen.port && admin.host === listen.host) {
    throw mistake(
      ['admin'],
      'This is the same address as `listen`.',
      'The console has a port of its own, so that it need not be public.',
    );
  }
  const mistakes = new Mistakes();
  for (const [name, given] of Object.entries(settings.apis)) await mistakes.around(() => engine.apis.add(name, given));
  mistakes.throwIfAny();
  const destinations = new Map<string, ConfiguredDestination>();
  for (const [name, given] of Object.entries(settings.sources)) {
    await mistakes.around(async () => engine.sources.set(name, await buildSource(engine, name, given)));
  }
  for (const [name, given] of Object.entries(settings.destinations)) {
    await mistakes.around(async () =>
      destinations.set(name, await buildDestination(engine, name, given, ['destinations', name])),
    );
  }
  const lookups = await mistakes.around(() => createLookups(engine, settings.lookups));
  mistakes.throwIfAny();

  const chains = new Map<string, GivenAfter>();
  for (const [name, given] of Object.entries(settings.flows)) {
    await mistakes.around(async () =>
      engine.flows.set(name, await buildFlow(engine, name, given, destinations, chains)),
    );
  }
  mistakes.throwIfAny();
  linkChains(engine.flows, chains);
  for (const { fetchFlow } of engine.sources.values()) if (fetchFlow) engine.flows.set(fetchFlow.name, fetchFlow);
  introduceNeighbours([...engine.flows.values()]);

  const recovery = await mistakes.around(() => createRecovery(engine));
  const relays = await mistakes.around(() => createRelays(engine, settings.relays));
  const guardSetup = guardSetupOf(engine, settings);
  const guard =
    guardSetup && (await mistakes.around(async () => (await import('../guard/index.ts')).createGuard(...guardSetup)));
  mistakes.throwIfAny();
  const built = { recovery: recovery as Recovery, relays: relays as Relays };
  const sections = { alerts: settings.alerts, audits: settings.audits };
  const guardFindings = async () => (await guard?.currentStatus())?.findings ?? [];
  const doctor = await createDoctor(engine, sections, {
    confirmation: built.recovery.confirmation,
    checks: [
      built.recovery.findings,
      built.relays.findings,
      guardFindings,
      () => inboxFindings(engine),
      () => engine.apis.findings(),
    ],
    config: host.config,
  });
  await configureStore(engine);
  return {
    ...built,
    doctor,
    guard,
    guardSetup,
    workbench: workbenchPorts(engine, destinations, host),
    chores: [
      setUpChore(engine),
      waitsChore(engine),
      ...(lookups?.chores ?? []),
      ...built.recovery.chores,
      ...built.relays.chores,
      ...doctor.chores,
      ...engine.apis.chores(),
    ],
  };
}
