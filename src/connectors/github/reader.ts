import { type Headers, JSON_HEADERS } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Page, Reader, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { DAY } from '../../core/units.ts';
import { wholeSeconds } from '../../io/listing.ts';
import { Deliveries, deliveryOptions } from './deliveries.ts';
import { isGitHubHeader } from './sender.ts';

type Attempt = Record<string, unknown>;

/** Each payload takes a request of its own, and GitHub penalises many at once. */
const AT_ONCE = 4;

const HEADER_NAMES = [
  'content-type',
  'x-github-delivery',
  'x-github-event',
  'x-github-hook-id',
  'x-github-hook-installation-target-id',
  'x-github-hook-installation-target-type',
];

/** One attempt for each event in the window, oldest first. GitHub has no filter by time. */
async function eventsIn(deliveries: Deliveries, window: Window, call: Call): Promise<Attempt[]> {
  const { from, holds } = wholeSeconds(window);
  const events = new Map<string, { attempt: Attempt; time: number }>();
  let isNewestFirst = true;
  let previous = Infinity;
  for await (const attempts of deliveries.attempts(call)) {
    const times = attempts.map((attempt) => Date.parse(String(attempt.delivered_at)));
    attempts.forEach((attempt, at) => {
      const time = times[at] as number;
      if (Number.isNaN(time) || typeof attempt.guid !== 'string') {
        throw new RefloatError('incomplete_read', `GitHub delivery ${String(attempt.id)} has no time or no guid.`);
      }
      const isFirst = time <= (events.get(attempt.guid)?.time ?? Infinity);
      if (holds(time) && isFirst && attempt.event !== 'ping') events.set(attempt.guid, { attempt, time });
    });
    if (times.length === 0) continue;
    // The order is not promised, so the rest is skipped only where the pages have shown it.
    const newest = times[0] as number;
    const oldest = times.at(-1) as number;
    isNewestFirst &&= newest <= previous && oldest <= newest;
    if (isNewestFirst && oldest < newest && Math.max(...times) < from) break;
    previous = newest;
  }
  return [...events.values()]
    .reverse()
    .sort((a, b) => a.time - b.time)
    .map(({ attempt }) => attempt);
}

function headersOf(attempt: Attempt, sent: Record<string, unknown>): Headers {
  const headers: Headers = { ...JSON_HEADERS };
  for (const [name, value] of Object.entries(sent)) {
    if (isGitHubHeader(name.toLowerCase())) headers[name.toLowerCase()] = String(value);
  }
  return { ...headers, 'x-github-delivery': String(attempt.guid), 'x-github-event': String(attempt.event) };
}

export const reader = role({
  options: deliveryOptions,
  create(options, context): Reader {
    const deliveries = new Deliveries(options, context);

    async function* read(window: Window, call: Call): AsyncGenerator<Page> {
      const events = await eventsIn(deliveries, window, call);
      for (let at = 0; at < events.length; at += AT_ONCE) {
        const attempts = events.slice(at, at + AT_ONCE);
        const requests = await Promise.all(attempts.map((attempt) => deliveries.requestOf(attempt, call)));
        yield {
          records: requests.map(({ payload }) => payload),
          headers: requests.map(({ headers }, index) => headersOf(attempts[index] as Attempt, headers)),
        };
      }
    }

    const isEnterpriseServer = options.url.includes('/api/v3');
    return {
      windowed: true,
      headerNames: HEADER_NAMES,
      historyMs: (isEnterpriseServer ? 7 : 3) * DAY,
      read,
      checkConnection: async (call) =>
        void (await new Deliveries(options, context, { attempts: 1 }).attempts(call).next()),
    };
  },
});
