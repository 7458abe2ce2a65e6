import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import { oneOrMany, secret } from '../../core/schema.ts';
import { isSameSecret } from '../../core/signature.ts';
import { MINUTE } from '../../core/units.ts';

export const destination = role({
  options: z.strictObject({ token: oneOrMany(secret) }),
  create: ({ token: tokens }): Destination => ({
    // The job of a worker that was killed keeps its slot for this long.
    defaults: { deadlineMs: 5 * MINUTE },
    admitsWorker: (given) => tokens.some((token) => isSameSecret(given, token.trim())),
    deliver: () => Promise.resolve({ kind: 'accepted', receipt: '' }),
  }),
});
