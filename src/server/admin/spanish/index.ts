import { Catalogue } from './catalogue.ts';
import { DOCTOR } from './doctor.ts';
import { GUARD } from './guard.ts';
import { PHRASES } from './phrases.ts';
import { REASONS } from './reasons.ts';
import { RECONCILING } from './reconciling.ts';
import { RECOVERY } from './recovery.ts';
import { RELAYS } from './relays.ts';

/** The Spanish of what the server writes, for the console and the report. It runs in the browser too. */
export const spanish = new Catalogue('es', {
  sentences: { ...DOCTOR, ...RELAYS, ...GUARD, ...REASONS, ...RECONCILING, ...RECOVERY },
  phrases: PHRASES,
});
