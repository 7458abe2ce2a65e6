import { resolve } from 'node:path';
import { RefloatError } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { offsetAt } from '../../core/time-zone.ts';
import { TimeoutError } from '../call.ts';
import type { Address, Dialect } from './address.ts';
import {
  SqlError,
  type Bound,
  type Connection,
  type ConnectionSettings,
  type Result,
  type SessionOffset,
} from './connection.ts';
import { Pool } from './pool.ts';

export type Row = Record<string, unknown>;

/** Runs statements: a Database each on any connection, and a Session all on one. */
export interface Querier {
  readonly dialect: Dialect;
  query(statement: Bound, call: Call): Promise<Result>;
}

export type DatabaseContext = Pick<ConnectorContext, 'baseDir' | 'clock' | 'timeoutMs'>;

/** One connection on loan. Every step on it is timed, limited, and stopped on the server if it is given up. */
export class Session implements Querier {
  readonly connection: Connection;
  readonly #settings: ConnectionSettings;
  readonly #clock: Clock;
  readonly dialect: Dialect;
  /** How long the latest step took. */
  lastMs = 0;
  state: 'ready' | 'spoiled' | 'busy' = 'ready';

  constructor(connection: Connection, settings: ConnectionSettings, clock: Clock) {
    this.connection = connection;
    this.#settings = settings;
    this.#clock = clock;
    this.dialect = settings.address.dialect;
  }

  query(statement: Bound, call: Call): Promise<Result> {
    return this.step(call, () => this.connection.query(statement));
  }

  async *stream(statement: Bound, call: Call): AsyncGenerator<Result> {
    const pages = this.connection.stream(statement);
    for (;;) {
      const page = await this.step(call, () => pages.next());
      if (page.done) return;
      this.state = 'busy';
      yield page.value;
    }
  }

  async step<T>(call: Call, work: () => Promise<T>): Promise<T> {
    const { address, timeoutMs } = this.#settings;
    const startedAt = this.#clock.elapsed();
    const cleanUps = [call.begin(`sql:${address.label}`)];
    try {
      return await new Promise<T>((resolve, reject) => {
        let isGivenUp = false;
        const giveUp = (reason: Error) => {
          isGivenUp = true;
          reject(Object.assign(new SqlError('doubt', address, reason), { isTimeout: reason instanceof TimeoutError }));
        };
        cleanUps.push(
          this.#clock.after(timeoutMs, () => giveUp(new TimeoutError(timeoutMs))),
          call.onAbort(giveUp),
        );
        if (isGivenUp) return;
        this.state = 'busy';
        work().then(
          (result) => {
            if (!isGivenUp) this.state = 'ready';
            resolve(result);
          },
          (error: Error) => {
            // After the server has refused a statement, the connection is as good as before.
            if (!isGivenUp)
              this.state = error instanceof SqlError && error.outcome.kind === 'invalid' ? 'ready' : 'spoiled';
            reject(error);
          },
        );
      });
    } finally {
      for (const cleanUp of cleanUps) cleanUp();
      this.lastMs = this.#clock.elapsed() - startedAt;
    }
  }
}

/** A PostgreSQL, MySQL or SQLite database. It connects on first use, and fails with an SqlError. */
export class Database implements Querier {
  readonly dialect: Dialect;
  readonly zone: string;
  readonly #settings: ConnectionSettings;
  readonly #pool: Pool;
  readonly #clock: Clock;

  constructor(
    { url, timezone }: { url: Address; timezone: string },
    context: DatabaseContext,
    access: 'read' | 'write' = 'read',
  ) {
    const address = url.dialect === 'sqlite' ? { ...url, location: resolve(context.baseDir, url.location) } : url;
    this.dialect = url.dialect;
    this.zone = timezone;
    this.#settings = { address, zone: timezone, readOnly: access === 'read', timeoutMs: context.timeoutMs };
    this.#pool = new Pool(this.#settings);
    this.#clock = context.clock;
  }

  /** For Refloat's own statements. At a fixed offset no `TIMESTAMP` is ambiguous, and `NOW()` is still local time. */
  presentOffset(): SessionOffset {
    return { ms: offsetAt(Date.now(), this.zone), isNeeded: true };
  }

  /** One statement, in a transaction of its own. */
  query(statement: Bound, call: Call): Promise<Result> {
    return this.#use(call, false, (session) => session.query(statement, call));
  }

  /** Everything that `work` reads is the data of one moment. */
  snapshot<T>(call: Call, work: (session: Session) => Promise<T>): Promise<T> {
    return this.#use(call, true, work);
  }

  /** A result of any size, page by page. The time limit is for each page. */
  async *stream(statement: Bound, call: Call): AsyncGenerator<Result> {
    const session = await this.#open(call);
    try {
      await session.step(call, () => session.connection.start(false));
      yield* session.stream(statement, call);
    } finally {
      await this.#release(session, call, false).catch(() => {});
    }
  }

  readonly close = (): Promise<void> => this.#pool.close();

  async #use<T>(call: Call, snapshot: boolean, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.#open(call);
    try {
      await session.step(call, () => session.connection.start(snapshot));
      return await work(session);
    } finally {
      await this.#release(session, call, snapshot);
    }
  }

  async #open(call: Call): Promise<Session> {
    const end = call.begin(`sql:${this.#settings.address.label}`);
    try {
      return new Session(await this.#pool.take(call), this.#settings, this.#clock);
    } finally {
      end();
    }
  }

  /** It can fail, as a commit can: a deferred constraint is checked here. */
  async #release(session: Session, call: Call, snapshot: boolean): Promise<void> {
    let isFinished = false;
    try {
      if (session.state === 'ready') {
        await session.step(call, () => session.connection.finish(snapshot));
        isFinished = true;
      }
    } finally {
      this.#pool.giveBack(session.connection, session.state === 'ready' && !isFinished ? 'spoiled' : session.state);
    }
  }
}

/** Rows as objects. Two columns of one name would hide each other, as after `SELECT *` over a join. */
export function recordsOf({ columns, rows }: Result): Row[] {
  const names = columns.map(({ name }) => name);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice !== undefined) {
    throw new RefloatError('invalid_query', `The query gives two columns named "${twice}".`, {
      hint: 'Rename one with AS.',
    });
  }
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  return rows.map((row) => {
    const record = { ...blank };
    for (let at = 0; at < names.length; at++) record[names[at] as string] = row[at];
    return record;
  });
}
