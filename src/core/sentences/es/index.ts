import type { ENGLISH } from '../en/index.ts';
import { APIS } from './apis.ts';
import { AUDITS } from './audits.ts';
import { DATA } from './data.ts';
import { DOCTOR } from './doctor.ts';
import { ERRORS } from './errors.ts';
import { FILES } from './files.ts';
import { GUARD } from './guard.ts';
import { HEALTH } from './health.ts';
import { IN_STEP } from './in-step.ts';
import { INTAKE } from './intake.ts';
import { PULL } from './pull.ts';
import { REASONS } from './reasons.ts';
import { RECOVERY } from './recovery.ts';
import { RELAY } from './relay.ts';
import { VERDICT } from './verdict.ts';
import { TRIAL } from './trial.ts';
import { SHOPS } from './shops.ts';
import { SENDERS } from './senders.ts';

export const SPANISH: typeof ENGLISH = {
  paragraph: ({ texts }) => texts.join(' '),
  ...DATA,
  ...DOCTOR,
  ...HEALTH,
  ...APIS,
  ...AUDITS,
  ...ERRORS,
  ...FILES,
  ...GUARD,
  ...IN_STEP,
  ...INTAKE,
  ...PULL,
  ...REASONS,
  ...RECOVERY,
  ...RELAY,
  ...VERDICT,
  ...TRIAL,
  ...SHOPS,
  ...SENDERS,
};
