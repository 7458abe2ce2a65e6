import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

/** Passes on each chunk at the time that `dueOf` gives it, in order. */
function carry(from, to, dueOf) {
  let last = Promise.resolve();
  from.setNoDelay(true).on('error', () => {});
  from.on('data', (chunk) => {
    const due = dueOf(chunk);
    last = last.then(async () => {
      const waitMs = due - performance.now();
      if (waitMs > 0) await delay(waitMs);
      to.write(chunk);
    });
  });
  from.on('close', () => void last.then(() => to.end()));
}

/**
 * A link from `port` to `serverPort` on loopback, whose connections share one uplink. It has no packet loss and no TCP
 * slow start. `seen` has the time of its first byte, and how many went up.
 */
export async function slowLink(port, serverPort, { roundTripMs, bitsPerSecond = Infinity }) {
  const seen = { startedAt: undefined, bytes: 0 };
  let freeAt = 0;
  const server = createServer((near) => {
    const far = connect(serverPort, '127.0.0.1');
    carry(near, far, ({ length }) => {
      seen.startedAt ??= performance.now();
      seen.bytes += length;
      freeAt = Math.max(freeAt, performance.now()) + (8000 * length) / bitsPerSecond;
      return freeAt + roundTripMs / 2;
    });
    carry(far, near, () => performance.now() + roundTripMs / 2);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { seen, close: () => server.close() };
}
