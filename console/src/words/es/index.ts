import { COMMON } from './common.js';
import { FINDINGS } from './findings.js';
import { FLOWS } from './flows.js';
import { HOST } from './host.js';
import { LETTERS } from './letters.js';
import { OVERVIEW } from './overview.js';
import { RECONCILE } from './reconcile.js';
import { RECOVER } from './recover.js';

/** Every phrase of the console, with its Spanish. The type checker refuses one that is not here. */
export const SPANISH = { ...COMMON, ...FINDINGS, ...FLOWS, ...HOST, ...LETTERS, ...OVERVIEW, ...RECONCILE, ...RECOVER };
