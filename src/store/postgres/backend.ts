import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import type { Backend, StoreOptions } from '../backend.ts';
import { type OperationKind, type OperationName, type Request, kindOf, perform } from '../operations.ts';
import { logCounts } from '../ops/tallies.ts';
import { Contention, type Setting, Tx } from '../tx.ts';
import { CLOCK, PostgresDialect, searchIn } from './dialect.ts';
import { listen } from './listener.ts';
import { migrate } from './migrate.ts';
import { createPool, type Session } from './pool.ts';
import { splitExchange } from './split-exchange.ts';

const DEADLOCK = '40P01';
const MOST_TRIES = 5;

/** A transaction that takes longer is given up, with its connection. */
const SILENCE_MS: Record<OperationKind, number> = { write: 15 * SECOND, read: 10 * SECOND, scan: 2 * MINUTE };
const LEASE_SILENCE_MS = 3 * SECOND;

/** The queue swings between empty and huge faster than its statistics do, and every short query has an index. */
const BY_INDEX = [
  'enable_seqscan = off',
  'enable_bitmapscan = off',
  'enable_hashjoin = off',
  'enable_mergejoin = off',
  'plan_cache_mode = force_generic_plan',
]
  .map((setting) => `set local ${setting}`)
  .join('; ');

const BEGIN: Record<OperationKind, string> = {
  write: `begin isolation level read committed; ${BY_INDEX}`,
  read: `begin isolation level repeatable read read only; ${BY_INDEX}`,
  scan: 'begin isolation level repeatable read read only',
};

export function readAddress(location: string): { connectionString: string; schema: string } {
  if (!URL.canParse(location)) {
    throw new RefloatError('store_failed', 'The address of the store cannot be read.', {
      hint: 'Write postgres://user:password@host/database, with special characters in the password percent-encoded.',
    });
  }
  const schema = new URL(location).searchParams.get('schema') ?? 'refloat';
  if (!/^[a-z_][a-z0-9_]{0,62}$/.test(schema)) {
    throw new RefloatError('store_failed', `"${schema}" cannot name a schema.`, {
      hint: 'Use lower-case letters, digits and _.',
    });
  }
  return { connectionString: location, schema };
}

function asStoreError(error: unknown): RefloatError {
  if (error instanceof RefloatError) return error;
  return new RefloatError('store_failed', `The store failed: ${messageOf(error)}`, { cause: error });
}

export async function openPostgres(options: StoreOptions): Promise<Backend> {
  const { location, clock, random = Math.random, ifMissing } = options;
  const { connectionString, schema } = readAddress(location);
  const config = {
    connectionString,
    connectionTimeoutMillis: 5 * SECOND,
    keepAlive: true,
    fallback_application_name: 'refloat',
  };
  const pool = createPool({ ...config, max: 8 });
  // Long reads cannot take the connections that intake needs.
  const scanPool = createPool({ ...config, max: 4 });
  // Heartbeats never queue behind other work.
  const leasePool = createPool({ ...config, max: 1, connectionTimeoutMillis: LEASE_SILENCE_MS });
  const setting: Setting = { policies: new Map(), random };
  const self = randomUUID();
  const close = async () => void (await Promise.all([pool.end(), scanPool.end(), leasePool.end()]));

  async function runIn(dialect: PostgresDialect, request: Request, now: unknown) {
    const tx = new Tx(dialect, setting, Math.floor(clock?.now() ?? Number(now)));
    const value = await perform(tx, request);
    await logCounts(tx);
    return { value, hasNews: tx.hasNews };
  }

  async function transact(client: pg.PoolClient, session: Session, request: Request): Promise<unknown> {
    const kind = kindOf(request.name);
    const isShort = kind !== 'scan';
    const dialect = new PostgresDialect(client, { pipelines: isShort, prepares: isShort && session.isOwn });
    const beginning = client.query(`${BEGIN[kind]}; ${session.setUp} ${searchIn(schema)}; ${CLOCK}`);
    if (request.name === 'add') dialect.askForIds((request.args[0] as unknown[]).length);
    const begun = (await beginning) as unknown as pg.QueryResult<{ now: unknown }>[];
    try {
      const { value, hasNews } = await runIn(dialect, request, begun.at(-1)?.rows[0]?.now);
      await client.query(hasNews ? `notify ${schema}, '${request.name === 'add' ? self : ''}'; commit` : 'commit');
      return value;
    } finally {
      // After a failed write, `commit` rolls back without an error of its own.
      await dialect.heardBack();
    }
  }

  function poolFor(name: OperationName) {
    if (name === 'renew') return { use: leasePool.use, silenceMs: LEASE_SILENCE_MS };
    const kind = kindOf(name);
    return { use: (kind === 'scan' ? scanPool : pool).use, silenceMs: SILENCE_MS[kind] };
  }

  async function run(request: Request): Promise<unknown> {
    const { use, silenceMs } = poolFor(request.name);
    for (let tries = 1; ; tries++) {
      try {
        return await use(silenceMs, (client, session) => transact(client, session, request));
      } catch (error) {
        const isContended = error instanceof Contention || codeOf(error) === DEADLOCK;
        if (!isContended || tries === MOST_TRIES) throw asStoreError(error);
      }
    }
  }

  try {
    await pool.use(10 * MINUTE, (client, session) => migrate(client, session, schema, !ifMissing));
  } catch (error) {
    await close();
    throw asStoreError(error);
  }

  return {
    isRemote: true,
    configure(policies) {
      setting.policies = new Map(policies.map((policy) => [policy.name, policy]));
    },
    submit: (requests) =>
      requests.map((request) => (request.name === 'exchange' ? splitExchange(request, run) : run(request))),
    async within(client, request) {
      // Fails outside a transaction, where a crash could leave a job half written.
      await client.query({ text: 'savepoint refloat' }).catch((cause: unknown) => {
        throw new RefloatError('needs_transaction', `The job cannot join your transaction: ${messageOf(cause)}`, {
          hint: 'Pass the client on which you ran BEGIN, not a pool.',
        });
      });
      try {
        const text = `${CLOCK}, current_setting('search_path') as path; ${searchIn(schema)}`;
        const [before] = (await client.query({ text })) as pg.QueryResult<{ now: unknown; path: string }>[];
        const { now, path = '' } = before?.rows[0] ?? {};
        const { value } = await runIn(new PostgresDialect(client), request, now);
        // The rest of the transaction is the caller's, with tables of its own.
        const restorePath = `select set_config('search_path', ${pg.escapeLiteral(path)}, true)`;
        await client.query({ text: `${restorePath}; notify ${schema}; release savepoint refloat` });
        return value;
      } catch (error) {
        await client.query({ text: 'rollback to savepoint refloat' });
        throw asStoreError(error);
      }
    },
    watch: (listener) => listen(config, schema, (sender) => sender !== self && listener()),
    // Autovacuum comes round once a minute, and until then every claim walks past the dead rows.
    async maintain() {
      await scanPool.use(SILENCE_MS.scan, async (client) => {
        const { rows } = await client.query<{ name: string }>(
          `select relname as name from pg_stat_user_tables
           where schemaname = $1 and relname in ('queue', 'tally_log', 'lanes') and n_dead_tup > 5000 + n_live_tup / 5`,
          [schema],
        );
        for (const { name } of rows) await client.query(`vacuum (skip_locked, index_cleanup on) ${schema}.${name}`);
      });
    },
    close,
  };
}
