import type { Call } from '../../core/ports/runtime.ts';
import { SECOND } from '../../core/units.ts';
import { type Connection, type ConnectionSettings, SqlError } from './connection.ts';

const DRIVERS = {
  postgres: { most: 8, load: () => import('./postgres.ts') },
  mysql: { most: 8, load: () => import('./mysql.ts') },
  sqlite: { most: 2, load: () => import('./sqlite.ts') },
};
const IDLE_MS = 30 * SECOND;

/** A few connections to one database, opened when needed and closed when idle. The drivers' own pools cover two of the three. */
export class Pool {
  readonly #settings: ConnectionSettings;
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  readonly #lent = new Set<Connection>();
  readonly #waiting = new Set<() => void>();
  readonly #closing = new Set<Promise<void>>();
  #room: number;
  #isClosed = false;

  constructor(settings: ConnectionSettings) {
    this.#settings = settings;
    this.#room = DRIVERS[settings.address.dialect].most;
  }

  async take(call: Call): Promise<Connection> {
    await this.#turn(call);
    try {
      const connection =
        this.#reuse() ?? (await (await DRIVERS[this.#settings.address.dialect].load()).connect(this.#settings));
      this.#lent.add(connection);
      return connection;
    } catch (cause) {
      this.#passTurn();
      throw cause instanceof SqlError ? cause : new SqlError('misconfigured', this.#settings.address, cause);
    }
  }

  giveBack(connection: Connection, state: 'ready' | 'spoiled' | 'busy'): void {
    if (!this.#lent.delete(connection)) return;
    if (state !== 'ready' || this.#isClosed) this.#discard(connection, state === 'busy');
    else this.#idle.set(connection, setTimeout(() => this.#discard(connection, false), IDLE_MS).unref());
    this.#passTurn();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const connection of this.#idle.keys()) this.#discard(connection, false);
    for (const connection of this.#lent) this.giveBack(connection, 'busy');
    await Promise.all(this.#closing);
  }

  async #turn(call: Call): Promise<void> {
    if (this.#room > 0) return void this.#room--;
    await new Promise<void>((resolve, reject) => {
      const go = () => {
        unsubscribe();
        resolve();
      };
      this.#waiting.add(go);
      const unsubscribe = call.onAbort((reason) => {
        this.#waiting.delete(go);
        reject(new SqlError('unavailable', this.#settings.address, `No connection was free: ${reason.message}`));
      });
    });
  }

  #passTurn(): void {
    const [next] = this.#waiting;
    if (!next) return void this.#room++;
    this.#waiting.delete(next);
    next();
  }

  #reuse(): Connection | undefined {
    for (const [connection, timer] of [...this.#idle].reverse()) {
      clearTimeout(timer);
      this.#idle.delete(connection);
      if (connection.isOpen) return connection;
      this.#discard(connection, false);
    }
    return undefined;
  }

  #discard(connection: Connection, interrupt: boolean): void {
    clearTimeout(this.#idle.get(connection));
    this.#idle.delete(connection);
    const closing = connection.close(interrupt).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
