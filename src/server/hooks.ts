import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { messageOf } from '../core/errors.ts';
import type { Incoming } from '../core/ports/sender.ts';
import { CANNOT_STORE, type HttpAnswer, refuse } from '../engine/intake/receiver.ts';
import { buffersFilledBy, freeBuffers } from '../io/garbage.ts';
import { BodyTooLarge, BodyReader, readChunks } from './body.ts';
import { type IntakeRoute, createIntakeRoutes } from './intake-routes.ts';
import type { ServerContext } from './context.ts';

/** The part of Fastify that the plugin uses. */
interface FastifyLike {
  prefix: string;
  removeAllContentTypeParsers(): void;
  addContentTypeParser(type: '*', parse: (request: unknown, body: unknown, done: (error: null) => void) => void): void;
  all(
    path: string,
    handler: (request: { raw: IncomingMessage }, reply: { raw: ServerResponse; hijack(): unknown }) => void,
  ): unknown;
}

/** The routes `/hooks/SOURCE`, `/callbacks/…`, `/pull/…` and `/relay/…` for each kind of server. They read the body themselves. */
export interface Hooks {
  /** For `http.createServer`, or `app.use` in Express ahead of any body parser. */
  node(this: void, request: IncomingMessage, response: ServerResponse, next?: () => void): void;
  /** For Hono (`app.mount`) and anything else that takes a `Request`. */
  fetch(this: void, request: Request): Promise<Response>;
  /** For `fastify.register`. */
  fastify(this: void, instance: FastifyLike): Promise<void>;
}

const NOT_FOUND = refuse(404, 'There is nothing at this address.');
const PROXY_HEADERS = [
  'forwarded',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-proto',
  'x-real-ip',
  'via',
  'cf-connecting-ip',
];
/** Smaller bodies are not worth freeing by hand. */
const FREED_FROM_BYTES = 8 * 1024;
const LOOPBACK = /^(::ffff:)?127\.|^::1$/;

/** A web page can also reach a loopback port, and says so in `Origin`. nginx adds no header by default, but speaks HTTP/1.0. */
function isDirectLoopback({ socket, headers, httpVersion }: IncomingMessage): boolean {
  const isLocalName = /^(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/.test(headers.host ?? '');
  return (
    LOOPBACK.test(socket.remoteAddress ?? '') &&
    isLocalName &&
    httpVersion !== '1.0' &&
    !headers.origin &&
    !PROXY_HEADERS.some((name) => name in headers)
  );
}

function closingOf(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  response.once('close', () => controller.abort());
  return controller.signal;
}

export function sendAnswer(response: ServerResponse, { status, body, headers }: HttpAnswer): void {
  const content =
    status === 204 ? {} : { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, headers ? { ...content, ...headers } : content).end(body);
}

/**
 * `listener` is given where the port is Refloat's own. Then nobody else reads its requests, and on loopback a relay
 * needs no token.
 */
export function createHooks(context: ServerContext, listener?: { isLoopback: boolean }): Hooks {
  const { log } = context.engine;
  const routeFor = createIntakeRoutes(context);

  async function answer(
    { receiver, budget }: IntakeRoute,
    request: Omit<Incoming, 'body'>,
    stream: Readable,
    hungUp: AbortSignal | undefined,
  ): Promise<HttpAnswer> {
    const { method, headers, query } = request;
    const reader = new BodyReader(stream);
    try {
      if (Number(headers['content-length']) > receiver.maxBodyBytes) throw new BodyTooLarge();
      if (stream.readableDidRead || stream.readableEnded)
        throw new Error("The body was already read. Mount Refloat's hooks ahead of any body parser.");
      const chunks = await readChunks(reader, receiver.maxBodyBytes, budget);
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      const reply = await receiver.receive({ method, headers, query, body }, hungUp);
      if (listener && body.length >= FREED_FROM_BYTES) freeBuffers(buffersFilledBy([...chunks, body]));
      return reply;
    } catch (error) {
      if (error instanceof BodyTooLarge) return receiver.tooLarge();
      if (!stream.readableAborted) log.error({ reason: messageOf(error) }, 'A request could not be taken');
      return CANNOT_STORE;
    } finally {
      budget.release(reader);
    }
  }

  function route(url: string, request: IncomingMessage, response: ServerResponse, next?: () => void): void {
    const mark = url.indexOf('?');
    const route = routeFor(
      mark < 0 ? url : url.slice(0, mark),
      () => listener?.isLoopback === true && isDirectLoopback(request),
    );
    if (!route) return next ? next() : sendAnswer(response, NOT_FOUND);
    const { method = 'POST', headers } = request;
    const hungUp = route.waits ? closingOf(response) : undefined;
    void answer(route, { method, headers, query: mark < 0 ? '' : url.slice(mark + 1) }, request, hungUp).then((reply) =>
      sendAnswer(response, reply),
    );
  }

  return {
    node: (request, response, next) => route(request.url ?? '', request, response, next),
    async fetch(request) {
      const { pathname, search } = new URL(request.url);
      const route = routeFor(pathname, () => false);
      const incoming = { method: request.method, headers: Object.fromEntries(request.headers), query: search.slice(1) };
      const { status, body, headers } = route
        ? await answer(
            route,
            incoming,
            request.body ? Readable.fromWeb(request.body) : Readable.from([]),
            route.waits ? request.signal : undefined,
          )
        : NOT_FOUND;
      return new Response(status === 204 ? null : body, {
        status,
        headers: { 'content-type': 'application/json', ...headers },
      });
    },
    fastify(instance) {
      instance.removeAllContentTypeParsers();
      instance.addContentTypeParser('*', (_request, _body, done) => done(null));
      for (const path of ['/hooks/*', '/callbacks/*', '/pull/*', '/relay/*']) {
        instance.all(path, ({ raw }, reply) => {
          reply.hijack();
          route((raw.url ?? '').slice(instance.prefix.length), raw, reply.raw);
        });
      }
      return Promise.resolve();
    },
  };
}
