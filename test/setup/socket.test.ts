import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, eventually, project } from '../support/cli.ts';
import { freePort } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';

const activate = findProgram('systemd-socket-activate');

/** Stands in for systemd: it keeps the socket, and starts the server with it again whenever that ends. */
const SUPERVISOR = `while :; do sh -c 'LISTEN_PID=$$ exec "$0" "$1" serve --json' "$0" "$1"; done`;

test.skipIf(!activate)(
  'under socket activation a restart refuses nothing and leaves no gap, and a crash does',
  { timeout: 120_000 },
  async () => {
    const port = await freePort();
    const site = project({
      listen: `127.0.0.1:${port}`,
      sources: { shop: { webhook: { provider: 'none' } } },
      flows: { orders: { from: 'shop', key: 'body.id', idempotency: 'upsert', handler: './handler.mjs' } },
    });
    site.write('handler.mjs', 'export default () => {}');
    const command = ['-l', `127.0.0.1:${port}`, '-E', 'PATH', 'sh', '-c', SUPERVISOR, process.execPath, CLI];
    const holder = spawn(activate, command, { cwd: site.dir, detached: true });
    onTestFinished(() => void process.kill(-holder.pid, 'SIGKILL'));
    let output = '';
    holder.stdout.on('data', (chunk) => (output += chunk));
    await once(holder.stderr, 'data');
    holder.stderr.resume();
    const pids = () => output.match(/(?<="pid": )\d+/g)?.map(Number) ?? [];
    const started = (count: number) => eventually(() => expect(pids()).toHaveLength(count), 60_000);

    let sent = 0;
    const send = async () =>
      (
        await fetch(`http://127.0.0.1:${port}/hooks/shop`, {
          method: 'POST',
          body: JSON.stringify({ id: ++sent }),
          headers: { 'content-type': 'application/json' },
        })
      ).status;
    expect(await send()).toBe(200);
    await started(1);

    const statuses = new Set();
    const senders = Array.from({ length: 4 }, async () => {
      for (; pids().length < 2; await delay(10)) statuses.add(await send());
    });
    process.kill(pids()[0], 'SIGTERM');
    await eventually(() => expect(() => process.kill(pids()[0], 0)).toThrow());
    // This sender does not wait for its answer.
    const body = JSON.stringify({ id: ++sent });
    connect(port, '127.0.0.1')
      .end(
        `POST /hooks/shop HTTP/1.1\r\nhost: shop\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
      )
      .resume();
    await Promise.all(senders);
    expect([...statuses]).toEqual([200]);
    await eventually(async () => expect((await site.json('status')).flows.orders.done).toBe(sent));
    expect((await site.json('losses')).sources).toMatchObject([{ verdict: 'stored', gaps: [] }]);

    process.kill(pids()[1], 'SIGKILL');
    await started(3);
    const { findings } = await site.json('status', '--verdict').then(({ verdict }) => verdict);
    expect(findings).toMatchObject([{ code: 'gap-open', flows: ['orders'] }]);
    expect(await site.run('acknowledge', findings[0].id, '--by', 'Warehouse')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Warehouse has acknowledged gap-open'),
    });
    expect(await site.run('doctor')).toMatchObject({ code: 0, stdout: 'Nothing is wrong.\n' });
  },
);
