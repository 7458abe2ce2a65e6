import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { scratchDir } from '../support/scratch.ts';
import { TOKENS } from '../support/shop.ts';

const access = { Accounts: { token: TOKENS.operator, role: 'operator' } };

async function serverOn(store: string) {
  const app = await testApp({ store, access, flows: {} }, { baseDir: scratchDir() });
  const server = createServer((await app.admin()).handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const request = (method: string, init) =>
    fetch(`http://127.0.0.1:${server.address().port}/api/session`, {
      method,
      ...init,
      headers: { 'refloat-console': '1', 'content-type': 'application/json', ...init.headers },
    });
  async function signIn() {
    const response = await request('POST', { body: JSON.stringify({ token: TOKENS.operator }) });
    return response.headers.get('set-cookie').split(/[=;]/, 2);
  }
  const [name] = await signIn();
  const ask = (method: string) => async (session: string) =>
    (await request(method, { headers: { cookie: `${name}=${session}` } })).status;
  return { app, signIn: async () => (await signIn())[1], statusOf: ask('GET'), signOut: ask('DELETE') };
}

test.skipIf(!postgresAvailable)(
  'a session that was signed out stays out while the store is down, on both servers',
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const here = await serverOn(postgres.url);
    const there = await serverOn(postgres.url);
    const [kept, endedBefore, endedDuring] = [await here.signIn(), await here.signIn(), await here.signIn()];
    expect(await there.statusOf(endedBefore)).toBe(200);
    await here.signOut(endedBefore);
    await there.app.advance('5s');

    await postgres.halt();
    expect(await here.statusOf(kept)).toBe(200);
    expect([await here.statusOf(endedBefore), await there.statusOf(endedBefore)]).toEqual([503, 503]);
    expect(await here.signOut(endedDuring)).toBe(200);
    expect([await here.statusOf(endedDuring), await there.statusOf(endedDuring)]).toEqual([401, 503]);
    expect(await there.statusOf(await there.signIn())).toBe(200);

    await postgres.start();
    await eventually(async () => {
      await here.app.advance('2s');
      expect(await there.statusOf(endedDuring)).toBe(401);
    });
    expect([await there.statusOf(kept), await there.statusOf(endedBefore)]).toEqual([200, 401]);
  },
);
