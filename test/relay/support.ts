import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { REMOTE_WRITE, remoteWrite } from '../support/telemetry.ts';

export const TOKEN = 'token0of0the0relay';

/** A relay named `edge` under a manual clock, in front of a back end whose `answer` the test can replace. */
export async function relayApp(options = {}, { store = ':memory:', ...test } = {}) {
  const server = await serveHttp((seen) => backEnd.answer(seen));
  const backEnd = { ...server, answer: () => ({ status: 204 }) };
  const app = await testApp({ store, relays: { edge: { to: backEnd.url, token: TOKEN, ...options } } }, test);
  const send = (path, body, headers = {}, method = 'POST') =>
    app.hooks.fetch(
      new Request(`http://localhost/relay/edge${path}`, {
        method,
        body,
        headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      }),
    );
  return {
    app,
    backEnd,
    send,
    write: async (body) => (await send('/api/v1/write', body, REMOTE_WRITE)).status,
    /** Counts of refusals are saved a moment late. */
    status: () => app.advance('200ms').then(async () => (await app.relays.status()).edge),
    codes: async () => (await app.relays.findings()).map(({ code }) => code),
    /** From now on the back end answers `status`. Returns the bodies that it is sent, as they come. */
    answerWith(status) {
      const bodies = [];
      backEnd.answer = ({ text }) => (bodies.push(text), { status });
      return bodies;
    },
  };
}

export const JSON_TYPE = { 'content-type': 'application/json' };

/** A remote write that can be told by its name, of about this size. */
export const named = (name, bytes = 0) => remoteWrite(`<${name}>`.padEnd(bytes, '_'), [[1000, 1]]);
export const namesIn = ({ text }) => text.match(/(?<=<)\w+(?=>)/g) ?? [];
