import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fakeMatrix } from '../../test/fakes/matrix.ts';
import { fakeNtfy } from '../../test/fakes/ntfy.ts';
import { connectorContext, createRole } from '../../test/support/connector.ts';
import { serveHttp } from '../../test/support/http.ts';
import { withCall } from '../io/call.ts';
import { createNotifiers } from './notifiers.ts';

const alert = { id: 'a-1', title: 'Efímeros — stopped', message: 'RAM is at 94% 🔥', level: 'critical' };
const send = (notifier, changes = {}, isRetry = false) =>
  withCall({}, (call) => notifier.send({ ...alert, ...changes }, call, isRetry));
const check = (notifier) => withCall({}, (call) => notifier.checkConnection(call));

test('builds one notifier per key, leaving the heartbeat alone', async () => {
  const alerts = { slack: { url: 'http://127.0.0.1:1/hook' }, heartbeat: 'http://127.0.0.1:1/ping' };
  expect([...(await createNotifiers(alerts, connectorContext())).keys()]).toEqual(['slack']);
});

test.each([
  [{ nfty: {} }, /alerts.nfty.*Did you mean "ntfy"/],
  [{ ntfy: { url: 'http://127.0.0.1:1' } }, /alerts.ntfy: ntfy needs a topic/],
  [{ matrix: { url: 'http://127.0.0.1:1', room: '#ops:x', token: 't' } }, /alerts.matrix.room: .*alias/],
  [{ email: { host: '127.0.0.1', from: 'a@b', to: 'c@d', user: 'u' } }, /both user and password/],
])('names the mistake in %j', async (alerts, words) => {
  await expect(createNotifiers(alerts, connectorContext())).rejects.toThrow(words);
});

describe('ntfy', () => {
  test('posts accents and emoji, by either spelling of the topic', async () => {
    const ntfy = await fakeNtfy({ token: 'tk_1' });
    await send(await createRole('ntfy', 'notifier', { url: `${ntfy.url}/ops/`, token: 'tk_1' }));
    await send(await createRole('ntfy', 'notifier', { url: ntfy.url, topic: 'ops', token: 'tk_1' }));
    const posted = { topic: 'ops', title: alert.title, message: alert.message, priority: 5 };
    expect(ntfy.messages).toMatchObject([posted, posted]);
  });

  test('a retry posts only what did not arrive', async () => {
    const ntfy = await fakeNtfy();
    const notifier = await createRole('ntfy', 'notifier', { url: `${ntfy.url}/ops` });
    ntfy.fault = 'lose reply';
    await expect(send(notifier)).rejects.toThrow('No answer');
    ntfy.fault = undefined;
    await send(notifier, {}, true);
    await send(notifier, { id: 'a-2' }, true);
    expect(ntfy.messages.map((message) => message.sequence_id)).toEqual(['a-1', 'a-2']);
  });

  test('a token that cannot read still gets its retry through', async () => {
    const ntfy = await fakeNtfy({ canRead: false });
    await send(await createRole('ntfy', 'notifier', { url: `${ntfy.url}/ops` }), {}, true);
    expect(ntfy.messages).toHaveLength(1);
  });

  test.each(['🔥', '\u0001', 'a'])('a long message of %j is cut to fit', async (char) => {
    const ntfy = await fakeNtfy();
    await send(await createRole('ntfy', 'notifier', { url: `${ntfy.url}/ops` }), { message: char.repeat(9000) });
    expect(ntfy.messages[0].message.isWellFormed()).toBe(true);
  });

  test('a wrong token or a login page is a failure', async () => {
    const ntfy = await fakeNtfy({ token: 'tk_1' });
    await expect(check(await createRole('ntfy', 'notifier', { url: `${ntfy.url}/ops` }))).rejects.toThrow('401');
    const proxy = await serveHttp(() => ({ body: '<html>Sign in</html>' }));
    await expect(send(await createRole('ntfy', 'notifier', { url: `${proxy.url}/ops` }))).rejects.toThrow('not JSON');
  });
});

describe('Matrix', () => {
  test('a retry after a lost reply posts once', async () => {
    const matrix = await fakeMatrix();
    const notifier = await createRole('matrix', 'notifier', {
      url: matrix.url,
      room: matrix.room,
      token: matrix.token,
    });
    await check(notifier);
    matrix.fault = 'lose reply';
    await expect(send(notifier)).rejects.toThrow('No answer');
    matrix.fault = undefined;
    await send(notifier, {}, true);
    expect(matrix.messages).toMatchObject([{ msgtype: 'm.text', body: `${alert.title}\n${alert.message}` }]);
  });

  test('says when the user is not in the room', async () => {
    const { url, token } = await fakeMatrix();
    const notifier = await createRole('matrix', 'notifier', { url, room: '!other', token });
    await expect(check(notifier)).rejects.toThrow('has not joined !other');
    await expect(send(notifier)).rejects.toThrow('M_FORBIDDEN');
  });
});

test('Slack gets quoted text as text, and its address is concealed', async () => {
  const slack = await serveHttp(() => ({ body: 'ok' }));
  const conceal = vi.fn();
  const notifier = await createRole('slack', 'notifier', { url: `${slack.url}/services/T0/B0/xyz` }, { conceal });
  await send(notifier, { title: 'A & B', message: '<!channel> @here' });
  expect(JSON.parse(slack.requests[0].text).text).toBe(':rotating_light: *A &amp; B*\n&lt;!channel&gt; @\u200bhere');
  expect(conceal).toHaveBeenCalledWith('services/T0/B0/xyz');
});

describe('email', () => {
  const envelope = { host: '127.0.0.1', from: 'Refloat <refloat@example.com>', to: ['a@example.com', 'b@example.com'] };

  async function mailServer() {
    const seen = { mails: [], passwords: [] };
    const server = new SMTPServer({
      authOptional: true,
      allowInsecureAuth: true,
      disableReverseLookup: true,
      disabledCommands: ['STARTTLS'],
      onAuth: ({ password }, _, done) => done(null, { user: seen.passwords.push(password) }),
      onData: async (stream, { envelope }, done) => {
        seen.mails.push({ to: envelope.rcptTo.map(({ address }) => address), source: await text(stream) });
        done();
      },
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => new Promise((resolve) => server.close(resolve)));
    return { ...seen, port: server.server.address().port };
  }

  test('sends under the id of the alert, and a title cannot add a header', async () => {
    const { port, mails } = await mailServer();
    const notifier = await createRole('email', 'notifier', { ...envelope, port });
    await check(notifier);
    await send(notifier, { title: 'Down\r\nBcc: x@example.com' });
    expect(mails).toMatchObject([{ to: envelope.to, source: expect.stringContaining('<a-1@refloat.invalid>') }]);
    expect(mails[0].source).not.toMatch(/^Bcc:/m);
  });

  test('a password goes out unencrypted only when told to', async () => {
    const { port, passwords } = await mailServer();
    const options = { ...envelope, port, user: 'me', password: 'hunter22' };
    await expect(send(await createRole('email', 'notifier', options))).rejects.toThrow('STARTTLS');
    expect(passwords).toEqual([]);
    await send(await createRole('email', 'notifier', { ...options, tls: 'none' }));
    expect(passwords).toEqual(['hunter22']);
  });

  test('hangs up on a silent server when the call is given up', async () => {
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const notifier = await createRole('email', 'notifier', { ...envelope, port: server.address().port });
    const controller = new AbortController();
    const sending = withCall(controller, (call) => notifier.send(alert, call, false));
    const [socket] = await once(server, 'connection');
    controller.abort(new Error('Given up'));
    await expect(sending).rejects.toThrow('Given up');
    await once(socket, 'close');
  });
});
