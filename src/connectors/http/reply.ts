import type { Headers } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import { FORM_TYPE } from '../../core/form.ts';
import { clip } from '../../core/key.ts';
import { because } from '../../core/outcome.ts';
import { readPayload } from '../../core/payload.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import { answerIn, jsonIn, quoteOf } from '../../core/reply.ts';
import { expression } from '../../core/schema.ts';
import { say, type Text } from '../../core/sentences/index.ts';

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

function bodyOf(reply: HttpReply): unknown {
  const answer = answerIn(reply);
  if (answer === '') return undefined;
  const type = reply.headers['content-type']?.toLowerCase() ?? '';
  // PHP calls everything text/html unless it is told otherwise.
  if (type.includes('json') || /^(?:\{\s*["}]|\[\s*[\]{])/.test(answer)) return jsonIn(reply);
  return type.startsWith(FORM_TYPE) ? readPayload(answer, { 'content-type': FORM_TYPE }) : answer;
}

/** Reading `body` throws if a 2xx reply cannot be read, since half a reply proves nothing. */
export function scopeOfReply(reply: HttpReply): ReplyScope {
  let body: unknown;
  return {
    status: reply.status,
    headers: reply.headers,
    get body() {
      try {
        return (body ??= bodyOf(reply));
      } catch (error) {
        if (isOk(reply)) throw error;
        return undefined;
      }
    },
  };
}

const readsFields = (rule: Expression) => rule.paths.some(([root, field]) => root === 'body' && field !== undefined);
const readsStatus = (rule: Expression) => rule.paths.some(([root]) => root === 'status');
const notJson = ({ headers }: ReplyScope) =>
  new RefloatError('unreadable_reply', say('reply.notJson', { type: headers['content-type'] ?? '' }));

/** A rule speaks for a reply outside 2xx only if it reads `status`: `$not(body.error)` is true of a gateway's page. */
export async function holds(rule: Expression | undefined, scope: ReplyScope): Promise<boolean> {
  if (!rule || !(isOk(scope) || readsStatus(rule))) return false;
  // Text has no fields, so the rule would miss those of JSON that something else was printed into.
  if (isOk(scope) && readsFields(rule) && typeof scope.body === 'string' && /\{\s*"/.test(scope.body))
    throw notJson(scope);
  return isTruthy(await rule(scope));
}

/** A refusal means that nothing was stored. An empty or plain 2xx lacks every field, and that shows no such thing. */
export async function refuses(rule: Expression | undefined, scope: ReplyScope): Promise<boolean> {
  if (!rule || !(await holds(rule, scope))) return false;
  if (readsFields(rule) && !readsStatus(rule) && typeof scope.body !== 'object') throw notJson(scope);
  return true;
}

/** The parts of a failure that quote the reply. */
export function quoting(reply: HttpReply, words: Text) {
  const text = quoteOf(reply);
  const excerpt = clip(text.replace(/\s+/g, ' ').trim(), 300);
  return { status: reply.status, reply: text, ...because(excerpt ? say('reply.quoted', { words, excerpt }) : words) };
}
