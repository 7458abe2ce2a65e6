import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { stringifyJson } from '../../core/json.ts';
import { role } from '../../core/ports/connector.ts';
import type { Notifier } from '../../core/ports/notifier.ts';
import { expression, httpUrl } from '../../core/schema.ts';
import { accepted } from '../../io/service-api.ts';

const settings = z.strictObject({
  url: httpUrl,
  headers: z.record(z.string(), z.string()).default({}),
  transform: expression({ buildsPayload: true }).optional(),
});

/** Posts each alert as JSON to any address. A retry has the same `id` and `Idempotency-Key`. */
export const notifier = role({
  options: z.preprocess((given) => (typeof given === 'string' ? { url: given } : given), settings),
  create({ url, headers, transform }, context): Notifier {
    // Whoever knows the address can post to it.
    context.conceal(url);
    const own = Object.fromEntries(new Headers(headers));
    return {
      async send({ id, name = null, level, title, message }, call) {
        const alert = { id, name, level, title, message };
        const body = stringifyJson(transform ? await transform(alert) : alert);
        const request = { url, headers: { ...JSON_HEADERS, 'idempotency-key': id, ...own }, body };
        accepted(await context.http.request(request, call), context.clock);
      },
    };
  },
});
