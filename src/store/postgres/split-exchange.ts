import type { Request } from '../operations.ts';
import type { ExchangeReply, ExchangeRequest } from '../ops/exchange.ts';

/** Fewer results than this do not repay a transaction of their own. */
export const FEWEST_SPLIT = 250;

/**
 * Saves a large exchange's plain results on a second connection while the first one claims. If either fails, the
 * whole request is repeated. A repeat stays in one piece.
 */
export async function splitExchange(request: Request, run: (request: Request) => Promise<unknown>): Promise<unknown> {
  const asked = request.args[0] as ExchangeRequest;
  const plain = asked.results.filter(({ plainIn }) => plainIn !== undefined);
  if (asked.isRepeat || plain.length < FEWEST_SPLIT) return run(request);
  const halves = [
    run({ name: 'exchange', args: [{ ...asked, isPlainSavedApart: true }] }) as Promise<ExchangeReply>,
    run({ name: 'settlePlain', args: [asked] }) as Promise<number[]>,
  ] as const;
  // A repeat must not start while one half is still at work.
  await Promise.allSettled(halves);
  const [reply, late] = await Promise.all(halves);
  return { ...reply, late: [...new Set([...late, ...reply.late])] };
}
