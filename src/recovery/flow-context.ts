import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { applySetUp } from '../engine/ledger/config-changes.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { reconcileSettings, type ReconcileSettings } from './settings.ts';

/** A flow, with all that recovering it needs. */
export interface FlowContext {
  engine: Engine;
  flow: Flow;
  settings: ReconcileSettings;
}

export const contextOf = (engine: Engine, flow: Flow): FlowContext => ({
  engine,
  flow,
  settings: reconcileSettings(flow, engine.timezone),
});

/** Throws unless the store's keys are those that this config makes. A change that can be carried through now is. */
export async function requireSetUp({ engine, flow }: FlowContext): Promise<void> {
  if (await applySetUp(engine, flow)) return;
  throw new RefloatError('config_differs', say('recovery.configDiffers', { flow: flow.name }), {
    hint: say('recovery.configDiffersHint'),
  });
}
