import { createRequire } from 'node:module';
import type * as Undici from 'undici';
import type { Headers } from '../core/body.ts';
import { codeOf, textOf } from '../core/errors.ts';
import { because, OutcomeError, type Failure } from '../core/outcome.ts';
import type { HttpClient, HttpReply, HttpRequest } from '../core/ports/http.ts';
import type { Call } from '../core/ports/runtime.ts';
import { jsonIn, textOfReply, unpackReply } from '../core/reply.ts';
import { say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { TimeoutError } from './call.ts';
import { VERSION } from './package.ts';

export interface HttpClientOptions {
  connectTimeoutMs?: number | undefined;
  /** PEM text of the authority to trust instead of the usual ones. */
  ca?: string | undefined;
  socketPath?: string | undefined;
  /** The most that are open to one origin. Further requests wait for one. */
  connections?: number | undefined;
  /** Asked before the first request. If true, each request has a connection of its own. */
  avoidsIdleConnections?: (() => boolean) | undefined;
}

const DEFAULT_TIMEOUT_MS = 30 * SECOND;
const DEFAULT_MAX_REPLY_BYTES = 32 * 1024 * 1024;
/** A shop's plug-ins can set more cookies than Node's own limit allows. */
const MAX_HEADER_BYTES = 256 * 1024;
// n8n discards some requests from an agent whose name contains "bot".
export const USER_AGENT = `Refloat/${VERSION}`;

class Reply implements HttpReply {
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  body: Buffer = Buffer.alloc(0);
  truncated = false;

  constructor(status: number, statusText: string, headers: Headers) {
    this.status = status;
    this.statusText = statusText;
    this.headers = headers;
  }

  text(): string {
    return textOfReply(this);
  }

  json(): unknown {
    return jsonIn(this);
  }
}

/** One request, which remembers whether anything left this machine. */
class ReplyCollector implements Undici.Dispatcher.DispatchHandler {
  readonly #host: string;
  readonly #end: (result: Reply | OutcomeError) => void;
  #controller: Undici.Dispatcher.DispatchController | undefined;
  #reply: Reply | undefined;
  #isOver = false;
  #chunks: Buffer[] = [];
  readonly #maxReplyBytes: number;
  #room: number;

  constructor(host: string, maxReplyBytes: number, end: (result: Reply | OutcomeError) => void) {
    this.#host = host;
    this.#end = end;
    this.#maxReplyBytes = maxReplyBytes;
    this.#room = maxReplyBytes;
  }

  onRequestStart(controller: Undici.Dispatcher.DispatchController): void {
    this.#controller = controller;
    // Given up while connecting and reported as not sent, so it must not go out now.
    if (this.#isOver) controller.abort(new Error('Abandoned'));
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, string | string[] | undefined>, text = ''): void {
    if (status < 200) return;
    for (const name in headers) {
      const value = headers[name];
      if (Array.isArray(value)) headers[name] = value.join(', ');
    }
    this.#reply = new Reply(status, text, headers as Headers);
  }

  onResponseData(controller: Undici.Dispatcher.DispatchController, chunk: Buffer): void {
    this.#chunks.push(chunk.length > this.#room ? chunk.subarray(0, this.#room) : chunk);
    this.#room -= chunk.length;
    if (this.#room >= 0 || !this.#reply) return;
    this.#reply.truncated = true;
    this.onResponseEnd();
    controller.abort(new Error('The reply is too long'));
  }

  onResponseEnd(): void {
    if (this.#isOver || !this.#reply) return;
    this.#isOver = true;
    if (this.#chunks.length > 0) this.#reply.body = Buffer.concat(this.#chunks);
    unpackReply(this.#reply, this.#maxReplyBytes);
    this.#end(this.#reply);
  }

  onResponseError(_: unknown, cause: Error): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#end(new OutcomeError(this.#failure(cause), { cause }));
  }

  abort(reason: Error): void {
    this.onResponseError(undefined, reason);
    this.#controller?.abort(reason);
  }

  #failure(cause: Error): Failure {
    const reason = textOf(cause);
    const host = this.#host;
    if (codeOf(cause) === 'UND_ERR_INVALID_ARG')
      return { kind: 'invalid', ...because(say('reason.cannotSend', { said: reason })) };
    if (!this.#controller) return { kind: 'unavailable', ...because(say('reason.noConnection', { host, reason })) };
    return { kind: 'doubt', ...because(say('reason.noAnswer', { host, reason })), stillWorking: true };
  }
}

function createAgent(options: HttpClientOptions): Undici.Agent {
  const { connectTimeoutMs = 5 * SECOND, ca, socketPath, connections } = options;
  // Loaded here so that a command that sends nothing starts quickly.
  const { Agent } = createRequire(import.meta.url)('undici') as typeof Undici;
  const connect = { timeout: connectTimeoutMs, ...(ca && { ca }), ...(socketPath && { socketPath }) };
  return new Agent({
    connect,
    connections,
    // With 0, undici keeps none alive.
    pipelining: options.avoidsIdleConnections?.() ? 0 : 1,
    allowH2: false,
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
}

function placeOf(url: string) {
  const { origin, pathname, search, host } = new URL(url);
  return { url, origin, path: pathname + search, host, label: `http:${host}` };
}

function headerList(headers: Readonly<Headers> = {}): string[] {
  const list = 'user-agent' in headers ? [] : ['user-agent', USER_AGENT];
  for (const name in headers) list.push(name, headers[name] as string);
  return list;
}

export function createHttpClient(options: HttpClientOptions = {}): HttpClient {
  let agent: Undici.Agent | undefined;
  /** The last address, since a destination usually has one. */
  let place: ReturnType<typeof placeOf> | undefined;

  function request(request: HttpRequest, call?: Call): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const url = String(request.url);
      if (url !== place?.url) place = placeOf(url);
      const { origin, path, host, label } = place;
      const endSpan = call?.begin(label);
      let unsubscribe: (() => void) | undefined = undefined;
      const collector = new ReplyCollector(host, request.maxReplyBytes ?? DEFAULT_MAX_REPLY_BYTES, (result) => {
        clearTimeout(timer);
        unsubscribe?.();
        endSpan?.();
        if (result instanceof Reply) resolve(result);
        else reject(result);
      });
      const timeoutMs = request.timeoutMs ?? (call ? undefined : DEFAULT_TIMEOUT_MS);
      const timer =
        timeoutMs === undefined ? undefined : setTimeout(() => collector.abort(new TimeoutError(timeoutMs)), timeoutMs);
      unsubscribe = call?.onAbort((reason) => collector.abort(reason));

      (agent ??= createAgent(options)).dispatch(
        {
          origin,
          path,
          method: request.method ?? (request.body === undefined ? 'GET' : 'POST'),
          headers: headerList(request.headers),
          body: request.body ?? null,
          // Stops undici from sending it again by itself.
          idempotent: false,
        },
        collector,
      );
    });
  }

  async function close(): Promise<void> {
    await agent?.destroy();
    agent = undefined;
  }

  return { request, close };
}
