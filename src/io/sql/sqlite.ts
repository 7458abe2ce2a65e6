import { fork } from 'node:child_process';
import { existsSync } from 'node:fs';
import { moduleBeside } from '../package.ts';
import type { Failure } from '../../core/outcome.ts';
import { type Connection, type ConnectionSettings, ROWS_PER_PAGE, type Result, SqlError } from './connection.ts';
import type { Reply, Request } from './sqlite-process.ts';

const BUSY = 5;
const LOCKED = 6;
const IOERR = 10;
const FULL = 13;
const TOOBIG = 18;
const CONSTRAINT = 19;
const MISMATCH = 20;

function kindOfCode(extended = 0): Failure['kind'] {
  const code = extended & 0xff;
  if ([TOOBIG, CONSTRAINT, MISMATCH].includes(code)) return 'invalid';
  return [BUSY, LOCKED, IOERR, FULL].includes(code) ? 'unavailable' : 'misconfigured';
}

export async function connect(settings: ConnectionSettings): Promise<Connection> {
  const { address } = settings;
  // Opening it would make an empty database out of a mistyped path.
  if (!existsSync(address.location))
    throw new SqlError('misconfigured', address, `${address.location} does not exist.`);
  const child = fork(moduleBeside(import.meta, 'sqlite-process'), {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  let waiting: { resolve(result: Result): void; reject(error: SqlError): void } | undefined;
  const ended = new Promise<void>((resolve) => {
    const end = (cause: unknown) => {
      waiting?.reject(new SqlError('doubt', address, cause));
      resolve();
    };
    child.on('error', end).on('exit', (code, signal) => end(`The SQLite process ended (${signal ?? code}).`));
  });
  child.on('message', (reply: Reply) => {
    if ('result' in reply) waiting?.resolve(reply.result);
    else waiting?.reject(new SqlError(kindOfCode(reply.code), address, reply.message));
  });

  const ask = (request: Request) =>
    new Promise<Result>((resolve, reject) => {
      waiting = { resolve, reject };
      child.send(request);
    });

  async function close(interrupt: boolean): Promise<void> {
    if (interrupt) child.kill('SIGKILL');
    if (child.connected) child.disconnect();
    await ended;
  }

  await ask({ open: settings }).catch(async (error: unknown) => {
    await close(true);
    throw error;
  });

  return {
    get isOpen() {
      return child.connected;
    },
    async start(snapshot) {
      if (snapshot) await ask({ all: { sql: 'BEGIN', values: [] } });
    },
    async finish(snapshot) {
      if (snapshot) await ask({ all: { sql: 'ROLLBACK', values: [] } });
    },
    query: (statement) => ask({ all: statement }),
    async *stream(statement) {
      let page = await ask({ first: statement });
      while (page.rows.length === ROWS_PER_PAGE) {
        yield page;
        page = await ask({ next: true });
      }
      yield page;
    },
    close,
  };
}
