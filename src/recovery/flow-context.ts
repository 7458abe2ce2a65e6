import type { Engine, Flow } from '../engine/model.ts';
import type { ReconcileSettings } from './settings.ts';

/** A flow, with all that recovering it needs. */
export interface FlowContext {
  engine: Engine;
  flow: Flow;
  settings: ReconcileSettings;
}
