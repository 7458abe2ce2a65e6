import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { formatSize } from '../../core/units.ts';
import type { Store } from '../../store/index.ts';
import { percent, sentence } from './words.ts';

const MB = 1024 * 1024;
/** A disk is low under the first size, or under the share unless that is still more than the second. */
const LOW = { alwaysBytes: 256 * MB, share: 0.05, neverBytes: 10_240 * MB };
const NEARLY_FULL_BYTES = 64 * MB;

export function storeFailure(code: 'store-down' | 'store-unwritable', error: unknown): Finding {
  const trouble = code === 'store-down' ? 'cannot be used' : 'can be read, and refuses to write';
  return {
    code,
    severity: 'critical',
    flow: null,
    evidence: `The store ${trouble}, so senders get 503 and nothing is delivered. ${sentence(messageOf(error))}`,
    advice:
      'Check its disk space and permissions, or the database server. Afterwards, `refloat losses` shows what senders may have dropped.',
  };
}

/** The disk of a PostgreSQL server cannot be seen from here. */
export function diskFindings({ kind, location }: Store): Finding[] {
  if (kind !== 'sqlite' || location === ':memory:') return [];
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
      evidence: `The disk that holds ${location} has ${formatSize(free)} free, ${percent(share)} of ${formatSize(blocks * bsize)}.`,
      advice: 'Free some space, or shorten `retention.payloads`. On a full disk senders get 503, and many never retry.',
    },
  ];
}
