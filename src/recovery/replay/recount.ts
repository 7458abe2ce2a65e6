import type { Engine } from '../../engine/model.ts';
import type { Replay } from './types.ts';

/** A replay that is not running, with what the store says: jobs that it had queued may have gone out after a crash. */
export async function recounted({ store }: Engine, replay: Replay | null, since: number): Promise<Replay | null> {
  if (!replay) return null;
  const { queued, found, delivered: sent } = await store.countReplayed(replay.flow, since);
  const delivered = Math.max(replay.delivered, sent);
  const alreadyThere = Math.max(replay.alreadyThere, sent + found - delivered);
  const total = Math.max(replay.total, delivered + alreadyThere + queued);
  return { ...replay, queued, delivered, alreadyThere, total };
}

/** One replay's figures, counted on from those of the ones before it. */
export function afterEarlier(earlier: Replay, replay: Replay): Replay {
  return {
    ...replay,
    total: replay.total + earlier.delivered + earlier.alreadyThere,
    delivered: replay.delivered + earlier.delivered,
    alreadyThere: replay.alreadyThere + earlier.alreadyThere,
    canary: replay.canary ?? earlier.canary,
  };
}
