import { RefloatError } from '../core/errors.ts';
import { say, type Text } from '../core/sentences/index.ts';

export interface Signature {
  who: string;
  reason: string;
}

export function requireReason({ reason }: Signature, deed: Text): void {
  if (!reason?.trim()) throw new RefloatError('reason_required', say('deed.needsReason', { deed }));
}
