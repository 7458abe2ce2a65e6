import { z } from 'zod';
import { JSON_HEADERS } from '../../core/body.ts';
import { stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Notifier } from '../../core/ports/notifier.ts';
import { httpUrl } from '../../core/schema.ts';
import { accepted } from '../../io/service-api.ts';

const MOST_CHARACTERS = 3500;
const ICONS = { critical: ':rotating_light:', warning: ':warning:', resolved: ':white_check_mark:' };

/** Quoted text must not become a link or a mention. Mattermost also reads a bare `@channel` as one. */
function asText(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=(channel|here|all|everyone)\b)/gi, '@\u200b');
}

/** An incoming webhook as Slack defines it. It has no ids, so a retry after a lost reply posts again. */
export const notifier = role({
  options: z.strictObject({ url: httpUrl }),
  create({ url }, context): Notifier {
    // The path is the credential.
    context.conceal(new URL(url).pathname.slice(1));
    return {
      async send(alert, call) {
        const title = asText(clip(alert.title, 250));
        const text = `${ICONS[alert.level]} *${title}*\n${asText(clip(alert.message, MOST_CHARACTERS))}`;
        const request = { url, headers: JSON_HEADERS, body: stringifyJson({ text }) };
        accepted(await context.http.request(request, call), context.clock);
      },
    };
  },
});
