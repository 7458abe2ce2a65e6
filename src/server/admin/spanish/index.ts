import { Catalogue } from './catalogue.js';
import { DOCTOR } from './doctor.js';
import { GUARD } from './guard.js';
import { PHRASES } from './phrases.js';
import { REASONS } from './reasons.js';
import { RECONCILING } from './reconciling.js';
import { RECOVERY } from './recovery.js';
import { RELAYS } from './relays.js';

/** The Spanish of what the server writes, for the console and the report. It runs in the browser too. */
export const spanish = new Catalogue('es', {
  sentences: { ...DOCTOR, ...RELAYS, ...GUARD, ...REASONS, ...RECONCILING, ...RECOVERY },
  phrases: PHRASES,
});
