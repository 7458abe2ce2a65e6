import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { textOf } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { say } from '../../core/sentences/index.ts';
import type { Store } from '../../store/index.ts';
import { quote } from './words.ts';

const MB = 1024 * 1024;
/** A disk is low under the first size, or under the share unless that is still more than the second. */
const LOW = { alwaysBytes: 256 * MB, share: 0.05, neverBytes: 10_240 * MB };
const NEARLY_FULL_BYTES = 64 * MB;

export function storeFailure(code: 'store-down' | 'store-unwritable', error: unknown): Finding {
  const reason = quote(textOf(error));
  return {
    code,
    severity: 'critical',
    flow: null,
    ...(code === 'store-unwritable' && { loss: 'ongoing' }),
    evidence: say(code === 'store-down' ? 'health.storeDown' : 'health.storeUnwritable', { reason }),
    advice: say('health.store.advice'),
  };
}

/** The disk of a PostgreSQL server cannot be seen from here. */
export function diskFindings({ isFile, location }: Store): Finding[] {
  if (!isFile) return [];
  const { bavail, blocks, bsize } = statfsSync(dirname(location));
  const free = bavail * bsize;
  const share = bavail / blocks;
  // Some network and FUSE file systems give no size.
  if (blocks === 0 || (free >= LOW.alwaysBytes && (share >= LOW.share || free >= LOW.neverBytes))) return [];
  return [
    {
      code: 'disk-low',
      severity: free < NEARLY_FULL_BYTES ? 'critical' : 'warning',
      flow: null,
      evidence: say('health.diskLow', { path: location, free, share, size: blocks * bsize }),
      advice: say('health.diskLow.advice'),
    },
  ];
}
