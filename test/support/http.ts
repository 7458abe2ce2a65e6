import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Seen {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  text: string;
}

/** `undefined` is an empty 200, and `'hang'` leaves the response to the caller. Other bodies are sent as JSON. */
export type Answer = undefined | void | 'hang' | { status?: number; headers?: Record<string, string>; body?: unknown };

/** A loopback server that records its requests and closes with the current test. */
export async function serveHttp(answer: (seen: Seen, response: ServerResponse) => Answer | Promise<Answer>, port = 0) {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const url = new URL(request.url, `http://${request.headers.host}`);
    const seen = { method: request.method, url, headers: request.headers, body, text: body.toString() };
    requests.push(seen);
    const reply = (await answer(seen, response)) || {};
    if (reply === 'hang') return;
    const raw = reply.body === undefined || typeof reply.body === 'string' || reply.body instanceof Uint8Array;
    response.writeHead(reply.status ?? 200, { ...(!raw && { 'content-type': 'application/json' }), ...reply.headers });
    response.end(raw ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, requests, close };
}

export { freePort } from './port.ts';
