import { textOf } from '../../core/errors.ts';
import { failureOfReply } from '../../core/http-outcome.ts';
import type { Failure, Outcome } from '../../core/outcome.ts';
import { crashIn, lostItsStatus } from '../../core/php-output.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import { quoteOf } from '../../core/reply.ts';
import { say } from '../../core/sentences/index.ts';
import type { SendOptions } from './options.ts';
import { holds, isOk, quoting, refuses, scopeOfReply } from './reply.ts';

/** Says what a reply means for the job that was sent. */
export type Judge = (reply: HttpReply) => Outcome | Promise<Outcome>;

/** Stripe's advice overrides the status. It cannot take doubt away: a 500 may have had its effect. */
function advised(failure: Failure, advice: string | undefined): Failure {
  if (failure.kind === 'doubt') return advice === 'false' ? { ...failure, final: true } : failure;
  if (advice === 'true') return { ...failure, kind: 'unavailable' };
  return advice === 'false' && failure.kind === 'unavailable' ? { ...failure, kind: 'invalid' } : failure;
}

/** PHP says 200 also when the script has died, or was too late to say anything else. */
function phpDoubt(reply: HttpReply): Failure | undefined {
  if (!reply.body.includes(' on line ')) return undefined;
  const output = reply.text();
  const why = crashIn(output) ? 'reply.crashed' : lostItsStatus(output) && 'reply.lostStatus';
  return why
    ? { kind: 'doubt', ...quoting(reply, say('reply.but', { status: reply.status, why: say(why) })) }
    : undefined;
}

function resultOf(reply: HttpReply): unknown {
  try {
    return reply.body.length > 0 ? scopeOfReply(reply).body : undefined;
  } catch {
    // The write stands, and its record can be looked up.
    return undefined;
  }
}

/** Runs rules over a reply. If they cannot tell, the work may have been done. */
export async function orDoubt<T>(reply: HttpReply, judge: () => Promise<T>): Promise<T | Failure> {
  try {
    return await judge();
  } catch (error) {
    return { kind: 'doubt', ...quoting(reply, say('reply.cannotBeJudged', { why: textOf(error) })) };
  }
}

/** `knowsItsAddress`: the caller has already ruled out that a 404 means a wrong address. */
export function createJudge(
  { success, failed, url }: SendOptions,
  context: ConnectorContext,
  knowsItsAddress = false,
): Judge {
  const keyed = context.idempotency === 'key';

  function succeeded(answer: HttpReply): Outcome {
    const { status } = answer;
    const reply = answer.body.length > 0 ? quoteOf(answer) : undefined;
    return context.callback
      ? { kind: 'accepted', receipt: '', status, reply }
      : { kind: 'done', status, reply, ...(context.keepsResults?.() && { result: resultOf(answer) }) };
  }

  function byStatus(reply: HttpReply): Outcome {
    if (isOk(reply)) return phpDoubt(reply) ?? succeeded(reply);
    const failure = failureOfReply(reply, context.clock.now(), keyed) as Failure;
    // No job's data is in a fixed address, so it cannot be to blame for nothing being there.
    if (reply.status === 404 && !knowsItsAddress && !url.text.includes('{'))
      return { ...failure, kind: 'misconfigured' };
    return advised(failure, reply.headers['stripe-should-retry']);
  }

  async function byRules(reply: HttpReply): Promise<Outcome> {
    const scope = scopeOfReply(reply);
    if (await refuses(failed, scope))
      return { kind: 'invalid', ...quoting(reply, say('reply.refused', { status: reply.status })) };
    if (await holds(success, scope)) {
      const hasOnlyTheStatus = isOk(reply) && !success?.paths.some(([root]) => root === 'body');
      return hasOnlyTheStatus ? byStatus(reply) : succeeded(reply);
    }
    if (!success || !isOk(reply)) return byStatus(reply);
    return { kind: 'doubt', ...quoting(reply, say('reply.notTrue', { status: reply.status, rule: success.text })) };
  }

  return success || failed ? (reply) => orDoubt(reply, () => byRules(reply)) : byStatus;
}
