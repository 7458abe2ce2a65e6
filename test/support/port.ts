import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const PORTS_PER_WORKER = 2000;
// Below the range that the system hands out, or another test's socket could take the port before its owner listens.
const FIRST = 12_000 + Number(process.env.VITEST_POOL_ID ?? 0) * PORTS_PER_WORKER;

let next = randomInt(PORTS_PER_WORKER);

export async function freePort(): Promise<number> {
  const port = FIRST + (next++ % PORTS_PER_WORKER);
  const server = createServer();
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}
