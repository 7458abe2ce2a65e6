import type { Finding } from '../core/finding.ts';
import type { OptionPath } from '../core/errors.ts';
import type { Connection, Doctor } from '../doctor/index.ts';
import type { Callbacks } from '../engine/delivery/callbacks.ts';
import type { Engine } from '../engine/model.ts';
import type { Guard, GuardConfig, GuardPorts } from '../guard/index.ts';
import type { Recovery } from '../recovery/index.ts';
import type { Relays } from '../relay/index.ts';
import type { WorkbenchPorts } from '../trial/workbench.ts';
import type { LongWork } from './admin/tasks.ts';

/** What `refloat check` reports. */
export interface ConfigCheck {
  config: string;
  ok: boolean;
  flows: { name: string; from: string | null; to: string; idempotency: string }[];
  relays: string[];
  warnings: (Finding & { path: OptionPath; at: string })[];
  connections: Connection[];
  findings: Finding[];
}

/** Everything that the HTTP face calls. */
export interface ServerContext {
  engine: Engine;
  recovery: Recovery;
  doctor: Doctor;
  relays: Relays;
  workbench: WorkbenchPorts;
  guard: Guard | undefined;
  /** What the guard was built from, for trials that must not touch it. */
  guardSetup: [GuardConfig, GuardPorts] | undefined;
  /** Only where a config file is being served. */
  check:
    | ((wanted: { connect?: boolean | undefined; requireCommit?: string | undefined }) => Promise<ConfigCheck>)
    | undefined;
  /** A reload hands this on to the next site. */
  work: LongWork;
  callbacks: Callbacks | undefined;
  /** The `access` section, as the user wrote it. */
  access: unknown;
  /** With the `.env` beside the config, where there is one. */
  environment: Record<string, string | undefined>;
}
