import { describe, expect, test } from 'vitest';
import { eventually, project } from '../support/cli.ts';

function withHandler(code: string, file = 'handler.mjs') {
  const cli = project({ flows: { orders: { key: 'body.id', idempotency: 'key', handler: `./${file}` } } });
  cli.write(file, code);
  cli.write('orders.json', '[{"id":1}]');
  return cli;
}

describe("with a pool open in a handler's module", () => {
  const POOL = 'setInterval(() => {}, 1000);';

  test('commands still end, with their output and exit code', async () => {
    const cli = withHandler(`${POOL} export default () => {};`);
    expect(await cli.json('check')).toMatchObject({ ok: true });
    expect(await cli.json('add', 'orders', 'orders.json')).toMatchObject({ added: 1 });
    expect(await cli.json('doctor')).toHaveProperty('findings');
    expect((await cli.run('add', 'orders', 'missing.json')).code).toBe(2);
  });

  test('add heeds SIGTERM while the module waits for its database', async () => {
    const cli = withHandler(`${POOL} console.error('connecting'); await new Promise(() => {});`);
    const { output, stop, child } = cli.start('add', 'orders', 'orders.json');
    await eventually(() => expect(output.stderr).toContain('connecting'));
    await stop('SIGTERM');
    expect(child.signalCode).toBe('SIGTERM');
  });
});

test.each([
  ['handler.mjs', "import { PermanentError } from 'refloat'; export default"],
  ['handler.cjs', "const { PermanentError } = require('refloat'); module.exports ="],
])('%s can import refloat where it is not installed, as after a global install', async (file, start) => {
  const cli = withHandler(`${start} () => { throw new PermanentError('No tax id'); };`, file);
  await cli.json('add', 'orders', 'orders.json');
  const server = await cli.serve();
  await eventually(async () => expect((await cli.json('status')).flows.orders).toMatchObject({ dead: 1 }));
  expect(await cli.json('jobs', 'show', '1')).toMatchObject({
    attempts: 1,
    reason: expect.stringContaining('No tax id'),
  });
  expect(await server.stop()).toBe(0);
});
