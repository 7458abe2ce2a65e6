import type { REASONS as ENGLISH } from '../en/reasons.ts';
import { plural } from './grammar.ts';

export const REASONS: typeof ENGLISH = {
  'reason.gaveUp': ({ attempts, reason }) => `Se abandonó tras ${plural(attempts, 'intento')}: ${reason}`,
};
