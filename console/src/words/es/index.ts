import { COMMON } from './common.ts';
import { FINDINGS } from './findings.ts';
import { FLOWS } from './flows.ts';
import { HOST } from './host.ts';
import { LETTERS } from './letters.ts';
import { OVERVIEW } from './overview.ts';
import { RECONCILE } from './reconcile.ts';
import { RECOVER } from './recover.ts';

/** Every phrase of the console, with its Spanish. The type checker refuses one that is not here. */
export const SPANISH = { ...COMMON, ...FINDINGS, ...FLOWS, ...HOST, ...LETTERS, ...OVERVIEW, ...RECONCILE, ...RECOVER };
