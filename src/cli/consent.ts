// The answer to a consent comes from a browser on this machine, or is pasted from one on any other.
import { once } from 'node:events';
import { type Server, createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import type { Consent } from '../index.ts';

const LOOPBACK = new Set(['localhost', '127.0.0.1']);

const tell = (text: string) => process.stderr.write(`${text}\n`);

/** Undefined where the browser is not sent to this machine, or the port is taken. */
async function listenForBrowser(
  redirectUrl: string,
  take: (answer: string) => Promise<void>,
): Promise<Server | undefined> {
  const { protocol, hostname, port } = new URL(redirectUrl);
  if (protocol !== 'http:' || !LOOPBACK.has(hostname)) return undefined;
  const server = createServer((request, response) => {
    const reply = (status: number, text: string) =>
      response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' }).end(text);
    take(request.url ?? '').then(
      () => reply(200, 'Refloat is connected. You can close this page.'),
      (error: unknown) => reply(400, messageOf(error)),
    );
  });
  return once(server.listen(Number(port || 80), '127.0.0.1'), 'listening').then(
    () => server,
    () => undefined,
  );
}

/** Tells the person what to do, and resolves once an answer has been accepted. */
export async function awaitConsent(consent: Consent, signal: AbortSignal): Promise<Record<string, string>> {
  const { url, redirectUrl } = consent;
  const { promise, resolve, reject } = Promise.withResolvers<Record<string, string>>();
  const finishing: Promise<unknown>[] = [];
  /** A stray request or a bad paste is not the end. */
  async function take(answer: string): Promise<void> {
    const finished = consent.finish(answer);
    finishing.push(finished);
    finished.then(resolve, (error: unknown) => codeOf(error) !== 'wrong_answer' && reject(error));
    await finished;
  }

  const server = url === undefined ? undefined : await listenForBrowser(redirectUrl, take);
  if (url === undefined)
    tell('This API has no `authorizeUrl`. Get a new refresh token from its issuer, and paste it here:');
  else {
    tell(`Open this address in a browser, on any machine, and give consent:\n\n${url}\n`);
    tell(`The browser then goes to ${redirectUrl}. If that page does not load, paste its whole address here:`);
  }

  const lines = createInterface({ input: process.stdin });
  lines.on('line', (line) => {
    if (line.trim() === '') return;
    take(line).catch((error: RefloatError) => error.code === 'wrong_answer' && tell(`${error.message} ${error.hint}`));
  });
  lines.on('close', () => {
    if (server) return;
    void Promise.allSettled(finishing).then(() => reject(new RefloatError('not_connected', 'No answer was given.')));
  });
  signal.addEventListener('abort', () => reject(signal.reason));
  try {
    return await promise;
  } finally {
    lines.close();
    process.stdin.destroy();
    // The browser's own reply is written first.
    setImmediate(() => server?.close().closeAllConnections());
  }
}
