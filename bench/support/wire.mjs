// Senders and destinations speak HTTP over bare sockets, so that they leave the cores to the contestant.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const EMPTY = Buffer.alloc(0);

/** Calls `onMessage` with the head and the body's pieces of each whole message that arrives. */
function readMessages(socket, onMessage) {
  let start = EMPTY;
  let head = undefined;
  let pieces = [];
  let due = 0;
  socket.setNoDelay(true).on('data', (chunk) => {
    for (let rest = start.length > 0 ? Buffer.concat([start, chunk]) : chunk; (start = rest).length > 0;) {
      if (head === undefined) {
        const end = rest.indexOf('\r\n\r\n');
        if (end < 0) return;
        head = rest.latin1Slice(0, end);
        pieces = [];
        due = Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
        rest = rest.subarray(end + 4);
      }
      const taken = Math.min(due, rest.length);
      if (taken > 0) pieces.push(rest.subarray(0, taken));
      due = due - taken;
      rest = rest.subarray(taken);
      if (due > 0) continue;
      onMessage(head, pieces);
      head = undefined;
    }
  });
}

export function post(path, headers, body) {
  const lines = Object.entries({ host: '127.0.0.1', ...headers, 'content-length': Buffer.byteLength(body) });
  const head = `POST ${path} HTTP/1.1\r\n${lines.map((line) => `${line.join(': ')}\r\n`).join('')}\r\n`;
  return Buffer.concat([Buffer.from(head), Buffer.from(body)]);
}

/** Sends every request, one at a time on each connection. Returns how long each took. */
export async function send(url, requests, connections = 64) {
  const waits = [];
  let next = 0;
  const sender = () =>
    new Promise((resolve, reject) => {
      const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', reject);
      let sentAt;
      const sendNext = () => {
        if (next === requests.length) return resolve(socket.end());
        sentAt = performance.now();
        socket.write(requests[next++]);
      };
      readMessages(socket, (head) => {
        if (!head.startsWith('HTTP/1.1 2')) return reject(new Error(`A request was answered: ${head}`));
        waits.push(performance.now() - sentAt);
        sendNext();
      });
      sendNext();
    });
  await Promise.all(Array.from({ length: connections }, sender));
  return waits;
}

async function listen(port, onSocket) {
  const sockets = new Set();
  let firstConnectedAt;
  const server = createServer((socket) => {
    firstConnectedAt ??= performance.now();
    sockets.add(socket.on('error', () => {}));
    onSocket(socket);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    firstConnectedAt: () => firstConnectedAt,
    close() {
      server.close();
      for (const socket of sockets) socket.destroySoon();
    },
  };
}

/** Gives every request `answer()`, and then calls `onAnswered` with its head and its body's pieces. */
export function answerAll(port, answer, onAnswered = () => {}) {
  return listen(port, (socket) =>
    readMessages(socket, (head, pieces) => {
      socket.write(answer());
      onAnswered(head, pieces);
    }),
  );
}

/** The same, with the answers of the server on `serverPort`. */
export function passAll(port, serverPort, onAnswered) {
  return listen(port, (socket) => {
    const server = connect(serverPort, '127.0.0.1').on('error', () => {});
    const unanswered = [];
    socket.pipe(server).pipe(socket);
    readMessages(socket, (...request) => unanswered.push(request));
    readMessages(server, (head) => {
      if (!head.startsWith('HTTP/1.1 2')) throw new Error(`A request was answered: ${head}`);
      onAnswered(...unanswered.shift());
    });
  });
}
