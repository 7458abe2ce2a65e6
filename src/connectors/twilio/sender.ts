import { hash } from 'node:crypto';
import { z } from 'zod';
import { headerOf, senderOptions, withQueryAsBody } from '../../core/event-headers.ts';
import { FORM_TYPE } from '../../core/form.ts';
import { role } from '../../core/ports/connector.ts';
import type { Incoming } from '../../core/ports/sender.ts';
import { addressOptions, signedAddress } from '../signed-address.ts';
import { signedSender, type Signed } from '../signed-sender.ts';

const PORT = /^(https?:\/\/(?:[^/]*@)?[^/?]+?)(:\d+)?(?=[/?]|$)/;
/** A form is sorted before anything is known of who sent it. Twilio's are a few kilobytes. */
const LONGEST_FORM = 256 * 1024;
/** Twilio logs an error for each answer that is not TwiML. This one asks for nothing. */
const EMPTY_TWIML = { body: '<Response/>', headers: { 'content-type': 'text/xml' } };

/** Twilio signs some addresses with their port and some without. */
function spellingsOf(url: string): string[] {
  const usualPort = url.startsWith('https:') ? ':443' : ':80';
  const withPort = url.replace(PORT, (_, host: string, port: string | undefined) => host + (port ?? usualPort));
  return [url.replace(PORT, '$1'), withPort];
}

/** What follows the address in the signed text. Undefined for a body that the signature would not cover. */
function signedContent(request: Incoming): string | undefined {
  const { query, body } = request;
  const digest = new URLSearchParams(query).get('bodySHA256');
  if (digest !== null) return digest === hash('sha256', body) ? '' : undefined;
  if (body.length > 0 && !headerOf(request, 'content-type')?.toLowerCase().startsWith(FORM_TYPE)) return undefined;
  if (body.length > LONGEST_FORM) return undefined;
  const fields = Map.groupBy(new URLSearchParams(body.toString()), ([name]) => name);
  const pairsOf = (name: string) => [...new Set(fields.get(name)?.map(([, value]) => name + value))].sort();
  return [...fields.keys()].sort().flatMap(pairsOf).join('');
}

export const sender = role({
  options: z.strictObject({ ...senderOptions, ...addressOptions }),
  create(options, context) {
    const address = signedAddress(options.url, context);

    function signed(request: Incoming): Signed[] {
      const body = signedContent(request);
      if (body === undefined) return [];
      const settings = headerOf(request, 'x-twilio-webhooks-signature-settings') ?? '';
      const algorithm = /algorithm\s*=\s*HMAC_SHA256/i.test(settings) ? 'sha256' : 'sha1';
      return spellingsOf(address.of(request)).map((lead) => ({ lead, body, algorithm }));
    }

    return signedSender(options, {
      signing: { header: 'X-Twilio-Signature', encoding: 'base64', signed, mismatch: address.mismatch },
      afterSignature: (event, { method, query }) => withQueryAsBody(event, method, query),
      answer: EMPTY_TWIML,
      // One message or call has many events under the same Sid.
      keysByContent: true,
      retriesForMs: 0,
    });
  },
});
