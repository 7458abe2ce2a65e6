import swagger from '@fastify/swagger';
import fastify, { type FastifyInstance } from 'fastify';
import {
  type ZodTypeProvider,
  createJsonSchemaTransform,
  createJsonSchemaTransformObject,
} from 'fastify-type-provider-zod';
import type { z } from 'zod';
import { messageOf, RefloatError, textOf } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { parseOptions } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { MOST_PAYLOAD_BYTES } from '../../engine/intake/adding.ts';
import { VERSION } from '../../io/package.ts';
import type { ServerContext } from '../context.ts';
import { shapeAnswers } from './answers.ts';
import { readLanguage } from './language.ts';
import type { Member } from './members.ts';
import { servePages } from './pages.ts';
import type { Api } from './routes/common.ts';
import { ROUTES } from './routes/index.ts';
import { DOCS } from './shapes/common.ts';
import { requireSignIn } from './sign-in.ts';

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

function readRequests(api: Api): void {
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, bytes, done) => {
    try {
      const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes as Buffer);
      done(null, text.trim() ? parseJson(text) : undefined);
    } catch (error) {
      const sentence = error instanceof RefloatError ? 'body.unreadable' : 'body.notJson';
      done(new RefloatError('invalid_request', say(sentence, { why: textOf(error) })));
    }
  });
  api.addHook('preParsing', (request, _reply, _body, done) => {
    const hint = 'Mount the console ahead of any body parser.';
    done(request.raw.readableDidRead ? new RefloatError('body_taken', 'The body was already read.', { hint }) : null);
  });
  // A filter that was put in the address and ignored would leave an action to take everything.
  api.addHook('preValidation', (request, _reply, done) => {
    const [stray] = request.method === 'POST' && !request.is404 ? Object.keys(request.query as object) : [];
    if (stray === undefined) return done();
    done(new RefloatError('invalid_request', `"${stray}" is in the address.`, { hint: 'Put it in the JSON body.' }));
  });
  api.setValidatorCompiler<z.ZodType>(({ schema }) => (given) => {
    try {
      return { value: parseOptions(schema, given ?? {}) };
    } catch (error) {
      return { error: new RefloatError('invalid_request', messageOf(error)) };
    }
  });
}

/** A Fastify that listens nowhere: requests are handed to its `routing`. */
export async function createServer(context: ServerContext, members: Member[]): Promise<FastifyInstance> {
  const server = fastify({
    bodyLimit: MOST_PAYLOAD_BYTES,
    routerOptions: { maxParamLength: 1000 },
  });
  const api = server.withTypeProvider<ZodTypeProvider>();
  await api.register(swagger, {
    transform: createJsonSchemaTransform({ schemaRegistry: DOCS }),
    transformObject: createJsonSchemaTransformObject({ schemaRegistry: DOCS }),
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Refloat', version: VERSION, description: 'Times are milliseconds since 1970, in UTC.' },

      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  api.addHook('onRequest', (_request, reply, done) => {
    reply.headers(HEADERS);
    done();
  });
  readLanguage(api);
  readRequests(api);
  shapeAnswers(api, context.engine);
  requireSignIn(api, context, members);
  for (const addRoutes of ROUTES) addRoutes(api, context);
  api.get('/api/openapi.json', { schema: { hide: true } }, (_request, reply) => {
    // Relative to this document, so that it is right under any path.
    const document = { ...api.swagger(), servers: [{ url: '..' }] };
    return reply.type('application/json; charset=utf-8').send(Buffer.from(JSON.stringify(document)));
  });
  await servePages(api);
  await server.ready();
  return server;
}
