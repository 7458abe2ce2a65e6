import { z } from 'zod';
import { ESCAPES } from '../core/query-language.ts';
import { httpUrl, rate, readText } from '../core/schema.ts';
import { compileHeader } from '../core/template.ts';
import { authOptions, requestHeaderName } from '../io/http-auth.ts';

const headerValue = readText(
  (text) => compileHeader(text, []).render({}),
  'Write the value of the header as text, in quotes.',
);

export const apiSchema = z.strictObject({
  url: httpUrl.refine((url) => !/[{#]/.test(url), "An API's address cannot hold a placeholder or a #."),
  headers: z.record(requestHeaderName, headerValue).default({}),
  auth: authOptions.optional(),
  rateLimit: rate.optional(),
  escape: z.enum(ESCAPES).optional(),
});

export type ApiOptions = z.input<typeof apiSchema>;
