import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { suggestion } from '../core/suggest.ts';
import type { Engine, Flow } from './model.ts';

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    /** By flow: when a change of `key` last left keys behind. */
    'keys-lost': number;
  }
}

export function unknownFlow(name: string, known: Iterable<string>): RefloatError {
  return new RefloatError('unknown_flow', say('error.unknownFlow', { name }), { hint: suggestion(name, [...known]) });
}

export function flowNamed(engine: Pick<Engine, 'flows'>, name: string): Flow {
  const flow = engine.flows.get(name);
  if (!flow) throw unknownFlow(name, engine.flows.keys());
  return flow;
}

/** A store, and no more of the config than the names of its flows. */
export type Outlined = Pick<Engine, 'store'> & { flows: ReadonlyMap<string, unknown> };

/** Also accepts a flow that has left the config but still has jobs in the store. */
export async function checkFlowName(engine: Outlined, name: string): Promise<void> {
  if (!engine.flows.has(name) && !Object.hasOwn(await engine.store.totals(), name))
    throw unknownFlow(name, engine.flows.keys());
}

/** Tells the store the flows' rules, which depend on whether it has been restored. */
export async function configureStore({ store, flows }: Pick<Engine, 'flows' | 'store'>): Promise<void> {
  const policies = [...flows.values()].map(({ policy }) => policy);
  const [restore] = await store.getRecords('restore', ['last']);
  const lost = await store.getRecords('keys-lost', [...flows.keys()]);
  for (const policy of policies) {
    policy.keysLostAt = lost.find(({ id }) => id === policy.name)?.data;
    policy.restoredAt = restore?.data.at;
    policy.backedUpAt = restore?.data.takenAt;
  }
  store.configure(policies);
}
