import { RefloatError } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { inWords, say, worded } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import { GUESSING_WINDOW_MS } from './gatekeeper.ts';
import { problemOf } from './problem.ts';
import type { Api } from './routes/common.ts';

/** Refloat's own names and words, which a weak password such as "invoices" must not garble. */
const OWN_WORDS = new Set('id flow flows name code state status kind cause group next outcome role letter'.split(' '));
/** These repeat what was sent. Concealing it would confirm a guessed secret, to anybody and without limit. */
const ECHOES = /^(invalid_(request|time|readings)|unknown_(flow|source|job|run|incident|audit))$/;

function concealed(value: unknown, redact: (text: string) => string): unknown {
  if (typeof value === 'string') return redact(value);
  if (Array.isArray(value)) return value.map((item) => concealed(item, redact));
  if (!isRecord(value) || 'toJSON' in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [
      name,
      OWN_WORDS.has(name) && typeof inner === 'string' ? inner : concealed(inner, redact),
    ]),
  );
}

/** Every JSON answer is put into words, keeps its large integers and loses its secrets, and every error has one shape. */
export function shapeAnswers(api: Api, { secrets, log }: Engine): void {
  api.addHook('preSerialization', (request, _reply, payload, done) => done(null, worded(payload, request.language)));
  api.setReplySerializer((payload) => stringifyJson(concealed(payload, secrets.redact)));
  // A route's `response` only describes its answer. The type checker holds the two together.
  api.setSerializerCompiler(() => stringifyJson);
  api.setNotFoundHandler(() => {
    throw new RefloatError('not_found', say('error.notFound'), { hint: say('error.notFound.hint') });
  });
  api.setErrorHandler((thrown, request, reply) => {
    const [status, error] = problemOf(thrown);
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    if (status === 429) reply.header('retry-after', GUESSING_WINDOW_MS / SECOND);
    if (status >= 500)
      log.error({ route: request.routeOptions.url, reason: inWords(error.message) }, 'A request failed');
    reply.status(status).type('application/json; charset=utf-8');
    return reply.send(
      ECHOES.test(error.code) ? Buffer.from(stringifyJson(worded({ error }, request.language))) : { error },
    );
  });
}
