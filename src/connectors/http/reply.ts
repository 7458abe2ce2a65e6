import { type Headers, toBody } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import { clip } from '../../core/key.ts';
import { readPayload } from '../../core/payload.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import { expression } from '../../core/schema.ts';
import { formatSize } from '../../core/units.ts';

/** What a rule such as `success` sees. */
export interface ReplyScope {
  status: number;
  headers: Headers;
  body: unknown;
}

const ROOTS = new Set([undefined, 'status', 'headers', 'body']);

export const replyExpression = expression().refine(({ paths }) => paths.some(([root]) => ROOTS.has(root)), {
  error: 'This expression reads nothing from the reply.',
  params: { hint: 'It sees status, headers and body, as in body.ok = true.' },
});

export function isOk({ status }: { status: number }): boolean {
  return status >= 200 && status < 300;
}

/** Throws if a 2xx reply cannot be read, since half a reply proves nothing. */
export function scopeOfReply(reply: HttpReply): ReplyScope {
  const { status, headers } = reply;
  try {
    if (reply.truncated) {
      throw new RefloatError('unreadable_reply', `It is longer than maxReply, ${formatSize(reply.body.length)}.`);
    }
    return { status, headers, body: reply.body.length > 0 ? readPayload(toBody(reply.body), headers) : undefined };
  } catch (error) {
    if (isOk(reply)) throw error;
    return { status, headers, body: undefined };
  }
}

/** A rule speaks for a reply outside 2xx only if it reads `status`: `$not(body.error)` is true of a gateway's page. */
export async function holds(rule: Expression | undefined, scope: ReplyScope): Promise<boolean> {
  if (!rule || !(isOk(scope) || rule.paths.some(([root]) => root === 'status'))) return false;
  return isTruthy(await rule(scope));
}

/** The parts of a failure that quote the reply. */
export function quoting(reply: HttpReply, words: string): { status: number; reply: string; reason: string } {
  const text = reply.body.toString('utf8', 0, 8192);
  const excerpt = clip(text.replace(/\s+/g, ' ').trim(), 300);
  return { status: reply.status, reply: text, reason: excerpt ? `${words}: ${excerpt}` : words };
}
