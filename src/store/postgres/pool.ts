import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { SECOND } from '../../core/units.ts';

/** Every use begins with a statement that is answered at once, so a dead connection shows this soon. */
const FIRST_ANSWER_MS = 3 * SECOND;

/** A frozen or cut-off worker must not keep its locks. */
const SESSION = `set idle_in_transaction_session_timeout = '5s'; set tcp_user_timeout = '5s'; set jit = off; set bytea_output = hex`;

/** Connections that are never waited on for long. */
export function createPool(config: pg.PoolConfig) {
  const pool = new pg.Pool({ ...config, allowExitOnIdle: true, pipeline: true }).on('error', () => {});
  // At once, because a server that is shutting down can say so in the same packet that completes the connection.
  pool.on('connect', (client) => client.on('error', () => {}));
  const streams = new Set<Duplex>();
  const inUse = new Set<Duplex>();

  /** Whatever silenced one has most likely silenced the idle ones too. */
  function giveUp(stream: Duplex): void {
    stream.destroy(new Error('the database did not answer in time'));
    for (const other of streams) if (!inUse.has(other)) other.destroy();
  }

  /** A connection on which anything went wrong is thrown away, which also rolls its transaction back. */
  async function use<T>(limitMs: number, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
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
      if (!streams.has(stream)) {
        streams.add(stream.once('close', () => streams.delete(stream)));
        await client.query(SESSION);
      }
      const result = await work(client);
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
