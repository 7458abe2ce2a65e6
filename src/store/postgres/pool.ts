import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { SECOND } from '../../core/units.ts';
import { isBehindPooler } from './pooler.ts';

/** Every use begins with a statement that is answered at once, so a dead connection shows this soon. */
const FIRST_ANSWER_MS = 3 * SECOND;

/** A frozen or cut-off worker must not keep its locks. */
const SETTINGS = [
  `idle_in_transaction_session_timeout = '5s'`,
  `tcp_user_timeout = '5s'`,
  'jit = off',
  'bytea_output = hex',
];

export interface Session {
  /** It lasts as long as the connection, so statements can be prepared in it. */
  isOwn: boolean;
  /** Statements that must follow each `begin`. */
  setUp: string;
}

async function openSession(client: pg.PoolClient): Promise<Session> {
  if (await isBehindPooler(client))
    return { isOwn: false, setUp: SETTINGS.map((setting) => `set local ${setting};`).join(' ') };
  await client.query(SETTINGS.map((setting) => `set ${setting};`).join(' '));
  return { isOwn: true, setUp: '' };
}

/** Connections that are never waited on for long. */
export function createPool(config: pg.PoolConfig) {
  const pool = new pg.Pool({ ...config, allowExitOnIdle: true, pipeline: true }).on('error', () => {});
  // At once, because a server that is shutting down can say so in the same packet that completes the connection.
  pool.on('connect', (client) => client.on('error', () => {}));
  const streams = new Set<Duplex>();
  const inUse = new Set<Duplex>();
  const sessions = new WeakMap<Duplex, Session>();

  /** Whatever silenced one has most likely silenced the idle ones too. */
  function giveUp(stream: Duplex): void {
    stream.destroy(new Error('the database did not answer in time'));
    for (const other of streams) if (!inUse.has(other)) other.destroy();
  }

  /** A connection on which anything went wrong is thrown away, which also rolls its transaction back. */
  async function use<T>(limitMs: number, work: (client: pg.PoolClient, session: Session) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    const { stream } = (client as unknown as pg.Client).connection;
    let isHeard = false;
    let isOver = false;
    const hear = () => (isHeard = true);
    // One turn later, in case the answer is waiting to be read and it is this process that was slow.
    const watch = (ms: number, isWell: () => boolean) =>
      setTimeout(() => setImmediate(() => isOver || isWell() || giveUp(stream)), ms);
    const timers = [watch(FIRST_ANSWER_MS, () => isHeard), watch(limitMs, () => false)];
    inUse.add(stream.once('data', hear));
    try {
      let session = sessions.get(stream);
      if (!session) {
        streams.add(stream.once('close', () => streams.delete(stream)));
        session = await openSession(client);
        sessions.set(stream, session);
      }
      const result = await work(client, session);
      client.release();
      return result;
    } catch (error) {
      stream.destroy();
      client.release(true);
      throw error;
    } finally {
      isOver = true;
      timers.forEach(clearTimeout);
      inUse.delete(stream.off('data', hear));
    }
  }

  async function end(): Promise<void> {
    const late = new AbortController();
    await Promise.race([pool.end(), delay(SECOND, undefined, late).catch(() => {})]);
    late.abort();
    for (const stream of streams) stream.destroy();
  }

  return { use, end };
}
