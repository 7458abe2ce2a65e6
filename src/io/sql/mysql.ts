import { once } from 'node:events';
import mysql from 'mysql2';
import { parseJson } from '../../core/json.ts';
import type { Failure } from '../../core/outcome.ts';
import { offsetAt, writeOffset } from '../../core/time-zone.ts';
import { SECOND } from '../../core/units.ts';
import type { Address } from './address.ts';
import {
  type Bound,
  CONNECT_TIMEOUT_MS,
  type Connection,
  type ConnectionSettings,
  ROWS_PER_PAGE,
  type Result,
  type ResultColumn,
  SqlError,
  kindOfState,
} from './connection.ts';
import { type ReadCell, readCells, readNumeric, readTime } from './values.ts';

const { Types } = mysql;
/** Errors whose SQLSTATE says too little: truncation, no default, wrong value, a failed CHECK, a generated column. */
const INVALID_DATA = new Set([1265, 1364, 1366, 1906, 3105, 3819]);
const TOO_MANY_CONNECTIONS = new Set([1040, 1203, 1226]);
const TIMED_OUT = new Set([1969, 3024]);

function failure(address: Address, cause: unknown, otherwise: Failure['kind']): SqlError {
  const { errno = 0, sqlState } = cause as Partial<mysql.QueryError>;
  let kind = sqlState ? kindOfState(sqlState) : otherwise;
  if (INVALID_DATA.has(errno)) kind = 'invalid';
  if (TOO_MANY_CONNECTIONS.has(errno)) kind = 'unavailable';
  return Object.assign(new SqlError(kind, address, cause), { isTimeout: TIMED_OUT.has(errno) });
}

function optionsOf(address: Address): mysql.ConnectionOptions {
  const url = new URL(address.location);
  const { socket, ssl, ...unknown } = Object.fromEntries(url.searchParams);
  // Ignoring another driver's way of asking for TLS would connect in the clear.
  if (Object.keys(unknown).length > 0 || (ssl !== undefined && ssl !== 'true')) {
    throw new SqlError(
      'misconfigured',
      address,
      'The only parameters of a MySQL address are ssl=true and socket=PATH.',
    );
  }
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 3306),
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
    ...(socket && { socketPath: socket }),
    ...(ssl && { ssl: { rejectUnauthorized: true, verifyIdentity: true } }),
    connectTimeout: CONNECT_TIMEOUT_MS,
    supportBigNumbers: true,
    bigNumberStrings: true,
    dateStrings: true,
    jsonStrings: true,
    rowsAsArray: true,
    // The server's allowance of prepared statements is shared by all its clients.
    maxPreparedStatements: 32,
  };
}

const KINDS = new Map<number | undefined, ResultColumn['kind']>([
  [Types.JSON, 'json'],
  [Types.DATETIME, 'time'],
  [Types.TIMESTAMP, 'instant'],
  [Types.DATE, 'date'],
  [Types.STRING, 'padded'],
  ...[
    Types.TINY,
    Types.SHORT,
    Types.INT24,
    Types.LONG,
    Types.LONGLONG,
    Types.NEWDECIMAL,
    Types.FLOAT,
    Types.DOUBLE,
  ].map((type) => [type, 'number'] as const),
]);
/** What a FLOAT or DOUBLE without a scale gives as its decimals. */
const ANY_DECIMALS = 31;

function kindOf(field: mysql.FieldPacket): ResultColumn['kind'] {
  if (field.extendedFormat === 'json') return 'json';
  return field.extendedTypeName === 'uuid' ? 'uuid' : KINDS.get(field.columnType);
}

function columnOf(field: mysql.FieldPacket): ResultColumn {
  const kind = kindOf(field);
  const hasScale = kind === 'number' && field.decimals !== ANY_DECIMALS;
  const floats = field.columnType === Types.FLOAT || field.columnType === Types.DOUBLE ? 'all' : undefined;
  return { name: field.name, kind, scale: hasScale ? field.decimals : undefined, floats };
}

/** A FLOAT arrives widened, as 19.899999618530273 for 19.9. */
function shortestFloat(value: number): number {
  return (
    [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits))).find((short) => Math.fround(short) === value) ??
    value
  );
}

function readerOf(field: mysql.FieldPacket, zone: string, sessionZone: string | number): ReadCell<never> {
  const orNever = (text: string) => (text.startsWith('0000') ? null : text);
  if (kindOf(field) === 'json') return (text: string | Buffer) => parseJson(String(text));
  switch (field.columnType) {
    case Types.LONGLONG:
    case Types.NEWDECIMAL:
      return (value: string | number) => readNumeric(String(value));
    case Types.FLOAT:
      return shortestFloat;
    case Types.DATE:
      return orNever;
    case Types.DATETIME:
      return (text: string) => orNever(readTime(text, zone));
    case Types.TIMESTAMP:
      return (text: string) => orNever(readTime(text, sessionZone));
    case Types.BIT:
      return (bits: Buffer) => readNumeric(String(BigInt(`0x${bits.toString('hex')}`)));
    default:
      return (value: unknown) => (Buffer.isBuffer(value) ? value.toString('hex') : value);
  }
}

/** The driver's own ways only half close the socket, which a silent server would keep open. */
function hangUp(link: mysql.Connection, saysGoodbye: boolean): void {
  if (saysGoodbye) link.end(() => {});
  (link as unknown as { stream: { destroy(): void } }).stream.destroy();
}

/** Stops a connection's statement. A closed socket alone would leave it running. */
async function kill(address: Address, threadId: number): Promise<void> {
  const other = mysql.createConnection(optionsOf(address)).on('error', () => {});
  await new Promise((resolve) => other.query({ sql: `KILL ${threadId}`, timeout: CONNECT_TIMEOUT_MS }, resolve));
  hangUp(other, true);
}

export async function connect({ address, readOnly, zone, timeoutMs }: ConnectionSettings): Promise<Connection> {
  const link = mysql.createConnection(optionsOf(address));
  const lost = new AbortController();
  link.on('error', (cause) => lost.abort(cause)).on('end', () => lost.abort(new Error('The connection was closed.')));
  const fail = (cause: unknown): never => {
    throw failure(address, cause, 'doubt');
  };
  const run = async (sql: string) => (await link.promise().query(sql).catch(fail))[0] as unknown[][];
  /** A name, or an offset in milliseconds. */
  let sessionZone: string | number = zone;
  let knowsZone = true;
  let isMariadb = false;
  let isSetUp = false;
  const limitOf = (ms: number) => (isMariadb ? `max_statement_time = ${ms / SECOND}` : `max_execution_time = ${ms}`);

  await once(link, 'connect').catch((cause: unknown) => {
    throw failure(address, cause, (cause as mysql.QueryError).errno === 1045 ? 'misconfigured' : 'unavailable');
  });

  async function setUp(): Promise<void> {
    isMariadb = /mariadb/i.test(String(await run('SELECT VERSION()')));
    // Without strict mode the server cuts a value that does not fit, and reports success.
    const mode = readOnly ? 'net_write_timeout = 3600' : "sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')";
    await run(`SET ${limitOf(timeoutMs)}, ${mode}, autocommit = 1`);
    if (readOnly) await run('SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY');
    // A server knows zones by name only if its time zone tables were loaded.
    await setZone(zone).catch(() => {
      knowsZone = false;
    });
  }

  async function setZone(wanted: string | number): Promise<void> {
    const name = typeof wanted === 'number' ? writeOffset(wanted) : wanted === 'UTC' ? '+00:00' : wanted;
    await run(`SET time_zone = ${mysql.escape(name)}`);
    sessionZone = wanted;
  }

  async function setZoneFor({ offset }: Bound): Promise<void> {
    const isByName = zone === 'UTC' || (knowsZone && !offset?.isNeeded);
    const wanted = isByName ? zone : (offset?.ms ?? offsetAt(Date.now(), zone));
    if (wanted !== sessionZone) await setZone(wanted);
  }

  function resultOf(fields: mysql.FieldPacket[], rows: unknown[][]): Result {
    const columns = fields.map(columnOf);
    return {
      columns,
      rows: readCells(
        rows,
        fields.map((field) => readerOf(field, zone, sessionZone)),
      ),
    };
  }

  async function* stream(statement: Bound): AsyncGenerator<Result> {
    const { sql, values } = statement;
    await setZoneFor(statement);
    // The server's limit would cover the whole stream, however slowly it is consumed.
    await run(`SET ${limitOf(0)}`);
    let fields: mysql.FieldPacket[] = [];
    let rows: unknown[][] = [];
    const source = link
      .execute(sql, values as string[])
      // The stream reports it. Without a listener here, a connection lost while preparing would end the process.
      .on('error', () => {})
      .on('fields', (given: mysql.FieldPacket[]) => (fields = given))
      .stream({ highWaterMark: ROWS_PER_PAGE });
    // The driver tells the connection of a lost socket, and not the stream.
    const stop = () => source.destroy(lost.signal.reason as Error);
    lost.signal.addEventListener('abort', stop);
    try {
      for await (const row of source) {
        if (rows.push(row as unknown[]) < ROWS_PER_PAGE) continue;
        yield resultOf(fields, rows);
        rows = [];
      }
    } catch (cause) {
      fail(cause);
    } finally {
      lost.signal.removeEventListener('abort', stop);
    }
    yield resultOf(fields, rows);
    await run(`SET ${limitOf(timeoutMs)}`);
  }

  return {
    get isOpen() {
      return !lost.signal.aborted;
    },
    async start(snapshot) {
      if (!isSetUp) await setUp();
      isSetUp = true;
      if (snapshot) await run('START TRANSACTION WITH CONSISTENT SNAPSHOT');
    },
    async finish(snapshot) {
      if (snapshot) await run('ROLLBACK');
    },
    async query(statement) {
      const { sql, values } = statement;
      await setZoneFor(statement);
      const [rows, fields] = await link
        .promise()
        .execute(sql, values as string[])
        .catch(fail);
      return Array.isArray(rows) ? resultOf(fields, rows as unknown[][]) : { columns: [], rows: [] };
    },
    stream,
    async close(interrupt) {
      const wasOpen = !lost.signal.aborted;
      lost.abort(new Error('The connection was closed.'));
      hangUp(link, wasOpen && !interrupt);
      if (wasOpen && interrupt) await kill(address, link.threadId);
    },
  };
}
