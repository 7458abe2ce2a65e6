import { z } from 'zod';
import { urlOption } from '../../connectors/http/endpoint.ts';
import { n8nOptions } from '../../connectors/n8n/options.ts';
import { OptionsError } from '../../core/errors.ts';
import { expression, httpUrl, parseOptions } from '../../core/schema.ts';
import { deliveryShape } from '../../library/schemas.ts';
import { SENDERS, SENDER_NAMES } from './senders.ts';

export const LOCAL_N8N = 'http://127.0.0.1:5678';

const line = z
  .string()
  .trim()
  .regex(/^\P{Cc}+$/u, 'Write one line of text.');

/** Text that `schema` accepts, kept as it was written. */
function acceptedBy(schema: z.ZodType, complete = (text: string) => text) {
  return line.transform((given, context) => {
    const text = complete(given);
    for (const issue of schema.safeParse(text).error?.issues ?? []) context.addIssue({ ...issue, code: 'custom' });
    return text;
  });
}

/** n8n's own address stands for that of the example workflow. */
const withWebhookPath = (url: string) =>
  url.replace(/^(https?:\/\/[^/]+)(\/(home\/.*|workflows?\/.*)?)?$/, '$1/webhook/refloat');

/** Each is a flag of `init`, and one of its questions. */
export const ANSWERS = {
  provider: z.enum(SENDER_NAMES).default('token'),
  secret: line.regex(/^[^']*$|^[^"\\]*$/, 'Put this secret in .env yourself.').optional(),
  key: acceptedBy(expression()).optional(),
  n8n: acceptedBy(n8nOptions.shape.url, withWebhookPath).optional(),
  http: acceptedBy(httpUrl).optional(),
  idempotency: deliveryShape.idempotency,
  find: acceptedBy(
    urlOption(['key']).refine(({ text }) => text.includes('{key}'), 'Put {key} where the key goes.'),
  ).optional(),
  items: acceptedBy(expression()).optional(),
  recordKey: acceptedBy(expression()).optional(),
  publicUrl: acceptedBy(httpUrl, (url) =>
    (url.includes('://') ? url : `https://${url}`).replace(/\/+$/, ''),
  ).optional(),
  owner: line.optional(),
};

const schema = z.object(ANSWERS);

export type GivenAnswers = { [Name in keyof typeof ANSWERS]?: string | undefined };
export type Answers = z.output<typeof schema>;

/** Throws an OptionsError whose paths are the answers' names. */
export function readAnswers(given: GivenAnswers): Answers {
  const answers = parseOptions(schema, given);
  const refuse = (name: keyof Answers, message: string, hint?: string) => {
    throw new OptionsError([{ path: [name], message, hint }]);
  };
  const { provider, secret, n8n, http, find } = answers;
  if (n8n && http) refuse('http', 'Choose one destination, n8n or an API. More can be added in the file.');
  if (secret && SENDERS[provider].secret === 'none') refuse('secret', 'This provider takes no secret.');
  for (const name of ['idempotency', 'find', 'items', 'recordKey'] as const) {
    if (!http && answers[name]) refuse(name, 'This goes with --http. For n8n, the example workflow sees to it.');
  }
  if (!http) return { ...answers, n8n: n8n ?? withWebhookPath(LOCAL_N8N) };

  const idempotency = answers.idempotency ?? (find ? 'find' : undefined);
  if (!idempotency) {
    const hint =
      'Choose key (it honours Idempotency-Key), upsert (writing twice changes nothing), find (with --find) or none.';
    refuse('idempotency', 'This is required with --http: it says what makes a repeat harmless.', hint);
  }
  if (!find && (idempotency === 'find' || answers.items || answers.recordKey))
    refuse(
      'find',
      'The address that looks a key up is needed.',
      'For example, https://erp.example/invoices?order={key}',
    );
  if (find && !answers.recordKey)
    refuse('recordKey', 'Say which field of a found record holds the key.', 'For example, order_id');
  return { ...answers, idempotency };
}
