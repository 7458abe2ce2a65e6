import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { startPostgres } from '../support/postgres.ts';
import type { Random } from './random.ts';
import type { Time } from './time.ts';

/** Where one story keeps its stores and backups. */
export interface Disk {
  folder: string;
  newStore(): string;
  /** Lets the next waiting transaction run. */
  nextTransaction(): Promise<unknown> | undefined;
  discard(): Promise<void>;
}

export interface Stores {
  open(random: Random, time: () => Time): Disk;
  close(): Promise<void>;
}

/** In memory where the system has such a folder, since every commit is flushed. */
const newFolder = () => mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'refloat-simulation-'));

export const sqliteStores = (): Stores => ({
  open() {
    const folder = newFolder();
    let count = 0;
    return {
      folder,
      newStore: () => join(folder, `store-${++count}.db`),
      nextTransaction: () => undefined,
      discard: async () => rmSync(folder, { recursive: true }),
    };
  },
  close: async () => {},
});

/** Transactions that would run side by side take turns, in an order that the seed decides. */
function takeTurns(current: () => { random: Random; time: () => Time }): Disk['nextTransaction'] {
  const waiting: (() => Promise<void>)[] = [];
  const pool = pg.Pool.prototype as { connect(): Promise<pg.PoolClient>; end(): Promise<void> };
  // oxlint-disable-next-line typescript/unbound-method
  const { connect, end } = pool;
  pool.connect = function () {
    return new Promise((resolve, reject) => {
      waiting.push(async () => {
        const client = await connect.call(this).catch(reject);
        if (!client) return;
        const release = client.release.bind(client);
        await new Promise<void>((released) => {
          client.release = (isBroken) => {
            release(isBroken);
            released();
          };
          resolve(client);
        });
      });
    });
  };
  pool.end = function () {
    return current().time().outside(end.call(this));
  };
  return () =>
    waiting.length > 0 ? waiting.splice(current().random.between(0, waiting.length - 1), 1)[0]?.() : undefined;
}

export async function postgresStores(): Promise<Stores> {
  const server = await startPostgres({ settings: { autovacuum: 'off', full_page_writes: 'off' } });
  let current: { random: Random; time: () => Time };
  const nextTransaction = takeTurns(() => current);
  let count = 0;
  return {
    open(random, time) {
      current = { random, time };
      const folder = newFolder();
      const schemas: string[] = [];
      return {
        folder,
        newStore() {
          schemas.push(`store_${++count}`);
          return `${server.url}?schema=store_${count}`;
        },
        nextTransaction,
        async discard() {
          rmSync(folder, { recursive: true });
          await server.query(`drop schema if exists ${schemas.join(', ')} cascade`);
        },
      };
    },
    close: () => server.stop(),
  };
}
