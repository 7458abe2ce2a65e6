import { connect as openSocket } from 'node:net';
import pg from 'pg';
import { parseJson } from '../../core/json.ts';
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

type Kind =
  'boolean' | 'integer' | 'float' | 'numeric' | 'time' | 'date' | 'uuid' | 'padded' | 'json' | 'bytes' | 'text';

/** The ids of the built-in types, and of arrays of them. Any other type is read as text. */
const TYPES: Record<Kind, { plain: number[]; arrays: number[] }> = {
  boolean: { plain: [16], arrays: [1000] },
  integer: { plain: [21, 23, 26], arrays: [1005, 1007] },
  float: { plain: [700, 701], arrays: [1021, 1022] },
  numeric: { plain: [20, 1700], arrays: [1016, 1231] },
  time: { plain: [1114, 1184], arrays: [1115, 1185] },
  json: { plain: [114, 3802], arrays: [199, 3807] },
  bytes: { plain: [17], arrays: [1001] },
  date: { plain: [1082], arrays: [1182] },
  uuid: { plain: [2950], arrays: [2951] },
  padded: { plain: [1042], arrays: [1014] },
  text: { plain: [], arrays: [1009, 1015] },
};
const TYPE_BY_ID = new Map(
  Object.entries(TYPES).flatMap(([kind, { plain, arrays }]) =>
    [...plain, ...arrays].map((id) => [id, { kind: kind as Kind, isArray: arrays.includes(id) }] as const),
  ),
);
const readTextArray = (pg.types.getTypeParser as (id: number) => ReadCell<string>)(1009);
const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;
const CANCEL_REQUEST = 80877102;
const QUERY_CANCELED = '57014';

function readerOf(typeId: number, zone: string): ReadCell<string> | undefined {
  const type = TYPE_BY_ID.get(typeId);
  if (!type) return undefined;
  const read = {
    boolean: (text: string) => text === 't',
    integer: Number,
    float: (text: string) => (/\d$/.test(text) ? Number(text) : text),
    numeric: readNumeric,
    time: (text: string) => readTime(text, zone),
    json: parseJson,
    bytes: (text: string) => text.slice(2),
    date: String,
    uuid: String,
    // The spaces that fill a char(n) mean nothing to PostgreSQL either.
    padded: (text: string) => text.replace(/(?<! ) +$/, ''),
    text: String,
  }[type.kind];
  const readItems = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(readItems) : item === null ? null : read(item as string);
  return type.isArray ? (text) => readItems(readTextArray(text)) : read;
}

/** A numeric's modifier holds its scale in the low bits, after an offset of 4. Without one it keeps any number. */
const scaleOf = (modifier: number) => (modifier < 0 ? undefined : (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400);

function columnOf({ name, dataTypeID, dataTypeModifier }: pg.FieldDef): ResultColumn {
  const { kind, isArray } = TYPE_BY_ID.get(dataTypeID) ?? {};
  if (isArray) return { name, kind: 'array' };
  if (kind === 'integer') return { name, kind: 'number' };
  if (kind === 'float') return { name, kind: 'number', floats: 'all' };
  if (kind === 'numeric') return { name, kind: 'number', scale: scaleOf(dataTypeModifier) };
  return { name, kind: kind === 'boolean' || kind === 'bytes' || kind === 'text' ? undefined : kind };
}

/** Asks the server to stop this client's statement. A closed socket alone would leave it running. */
function cancel(client: pg.Client): Promise<void> {
  const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  [request.length, CANCEL_REQUEST, processID, secretKey].forEach((word, at) => request.writeInt32BE(word, 4 * at));
  return new Promise((resolve) => {
    const socket = openSocket(host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port}` } : { host, port });
    socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy());
    socket.on('error', () => {}).on('close', () => resolve());
    socket.end(request).resume();
  });
}

export async function connect({ address, readOnly, zone, timeoutMs }: ConnectionSettings): Promise<Connection> {
  const client = new pg.Client({
    connectionString: address.location,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    fallback_application_name: 'refloat',
    keepAlive: true,
    types: AS_TEXT,
  });
  let isOpen = true;
  client.on('error', () => (isOpen = false)).on('end', () => (isOpen = false));

  function failure(cause: unknown, otherwise: 'unavailable' | 'doubt'): SqlError {
    if (!(cause instanceof pg.DatabaseError)) return new SqlError(otherwise, address, cause);
    const error = new SqlError(kindOfState(cause.code ?? ''), address, cause);
    error.isBadParameter = error.outcome.kind === 'invalid' && /portal.* parameter \$\d/.test(cause.where ?? '');
    error.isTimeout = cause.code === QUERY_CANCELED;
    return error;
  }
  const fail = (cause: unknown): never => {
    throw failure(cause, 'doubt');
  };

  async function query({ sql, values }: Bound): Promise<Result> {
    // The extended protocol takes one statement, so a text cannot end the read-only transaction and go on.
    const request = { text: sql, values, rowMode: 'array', queryMode: 'extended' } as const;
    const { fields, rows } = await client.query<unknown[]>(request).catch(fail);
    const readers = fields.map((field) => readerOf(field.dataTypeID, zone));
    return { columns: fields.map(columnOf), rows: readCells(rows, readers) };
  }

  await client.connect().catch((cause: unknown) => {
    throw failure(cause, 'unavailable');
  });
  // Set for the transaction alone, because a pooler may lend the session to someone else afterwards.
  const settings = Object.entries({
    statement_timeout: Math.min(timeoutMs, 2 ** 31 - 1),
    TimeZone: zone,
    DateStyle: 'ISO',
    cursor_tuple_fraction: 1,
  }).map(([name, value]) => `SET LOCAL ${name} = ${client.escapeLiteral(String(value))}`);

  return {
    get isOpen() {
      return isOpen;
    },
    async start(snapshot) {
      const begin = `BEGIN ${snapshot ? 'ISOLATION LEVEL REPEATABLE READ' : ''} ${readOnly ? 'READ ONLY' : ''}`;
      await client.query([begin, ...settings].join(';')).catch(fail);
    },
    async finish() {
      await client.query(readOnly ? 'ROLLBACK' : 'COMMIT').catch(fail);
    },
    query,
    async *stream({ sql, values }) {
      await query({ sql: `DECLARE refloat_rows NO SCROLL CURSOR FOR ${sql}`, values });
      for (let isFull = true; isFull;) {
        const page = await query({ sql: `FETCH ${ROWS_PER_PAGE} FROM refloat_rows`, values: [] });
        isFull = page.rows.length === ROWS_PER_PAGE;
        yield page;
      }
      await query({ sql: 'CLOSE refloat_rows', values: [] });
    },
    async close(interrupt) {
      const cancelled = interrupt && isOpen ? cancel(client) : undefined;
      isOpen = false;
      // A server that has gone silent would never answer the goodbye.
      client.end().catch(() => {});
      client.connection.stream.destroy();
      await cancelled;
    },
  };
}
