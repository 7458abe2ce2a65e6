import type { Failure } from '../../core/outcome.ts';
import type { HttpReply } from '../../core/ports/http.ts';

/** n8n's answer in its default mode, given before the workflow has done anything. */
export const STARTED = '{"message":"Workflow was started"}';

const KNOWN: [status: number, says: RegExp, kind: 'unavailable' | 'misconfigured' | 'doubt', reason: string][] = [
  [200, /^n8n is starting up/, 'unavailable', 'n8n is starting up, and dropped the request.'],
  [
    404,
    /not registered for \w+ requests/,
    'misconfigured',
    'The Webhook node in n8n listens for another method. Change it there, or set `method` here.',
  ],
  [
    404,
    /is not registered/,
    'unavailable',
    'n8n has no such webhook: the workflow is not published, or the path is wrong.',
  ],
  [
    500,
    /Unused Respond to Webhook node/,
    'misconfigured',
    'The workflow has a Respond to Webhook node. In its Webhook node, set Respond to use it.',
  ],
  [
    500,
    /No item to return was found/,
    'doubt',
    'The workflow ran, but its last node gave no item to answer with. In the Webhook node, set Response Data to No Response Body.',
  ],
];

/** The failures that n8n reports under a misleading status. */
export function failureOfN8n(reply: HttpReply): Failure | undefined {
  const { status } = reply;
  const text = reply.text().slice(0, 1024);
  const known = KNOWN.find(([knownStatus, says]) => knownStatus === status && says.test(text));
  if (known) return { kind: known[2], reason: known[3], status, reply: text };
  // n8n's own pages and a proxy's both look like this during a restart. A workflow's own 404 does not.
  if (status === 404 && /^\s*(<|404 page not found|$)/.test(text)) {
    const reason = 'Nothing answers at this path: n8n is starting, or the address is wrong.';
    return { kind: 'unavailable', reason, status, reply: text };
  }
  return undefined;
}

export function isBareStart(reply: HttpReply): boolean {
  return reply.body.length < 100 && reply.text().includes('"Workflow was started"');
}
