import { z } from 'zod';
import { size } from '../../core/schema.ts';
import { headerSecret } from '../../io/http-auth.ts';
import { sendOptions } from '../http/options.ts';

const webhookUrl = sendOptions.shape.url.superRefine(({ text }, context) => {
  const path = text.replace(/^https?:\/\/[^/?]*|\?.*/gis, '');
  const refuse = (message: string, hint: string) => context.addIssue({ code: 'custom', message, params: { hint } });
  if (path.includes('/webhook-test/')) {
    refuse(
      'This is a test address, which answers once after a click in the editor.',
      'Use the Production URL, with /webhook/, and publish the workflow.',
    );
  } else if (/^\/?$|^\/workflow\//.test(path)) {
    // The editor answers 200 to a GET, whatever the path.
    refuse('This is the address of the n8n editor.', "Copy the Production URL from the workflow's Webhook node.");
  }
});

export const n8nOptions = sendOptions.extend({
  url: webhookUrl,
  /** Sent as `Refloat-Token`, for the Webhook node's Header Auth. */
  token: headerSecret.optional(),
  /** The workflow is the example one, which keeps a table of processed keys. */
  table: z.boolean().default(false),
  maxBody: size.prefault('16MB'),
});

export type N8nOptions = z.output<typeof n8nOptions>;
