import { basename } from 'node:path';
import { RefloatError } from '../../core/errors.ts';
import { readText } from '../../core/schema.ts';
import { checkTimeZone } from '../../core/time.ts';

export type Dialect = 'postgres' | 'mysql' | 'sqlite';

export interface Address {
  dialect: Dialect;
  /** The URL, or the path of an SQLite file. It may hold a password. */
  location: string;
  /** The host or the file's name, safe to show. */
  label: string;
}

const FORMS = 'Write postgres://user:password@host/database, mysql://user:password@host/database or sqlite:shop.db.';
const DIALECTS: Record<string, Dialect> = {
  postgres: 'postgres',
  postgresql: 'postgres',
  mysql: 'mysql',
  mariadb: 'mysql',
};

/** Its errors never repeat the text, which may hold a password. */
export function parseAddress(text: string): Address {
  const location = text.trim();
  const [, path] =
    /^(?:sqlite3?|file):(?:\/\/)?(.+)$/i.exec(location) ?? /^([^:@]+\.(?:db3?|sqlite3?))$/i.exec(location) ?? [];
  if (path) return { dialect: 'sqlite', location: path, label: basename(path) };
  const scheme = /^(postgres|postgresql|mysql|mariadb):\/\//.exec(location)?.[1];
  const dialect = scheme && DIALECTS[scheme];
  if (!dialect)
    throw new RefloatError('invalid_database_url', 'This is not the address of a database.', { hint: FORMS });
  const url = URL.canParse(location) ? new URL(location) : undefined;
  if (url && !url.hash && !(url.pathname + url.search).includes('@') && !/%(?![\da-f]{2})/i.test(location)) {
    return { dialect, location, label: url.host || 'localhost' };
  }
  throw new RefloatError('invalid_database_url', 'The address of the database cannot be read.', {
    hint: 'In a password, write # as %23, / as %2F, ? as %3F and % as %25. After the host, write @ as %40.',
  });
}

/** The options of everything that reaches a database. */
export const databaseOptions = {
  url: readText(parseAddress, FORMS),
  timezone: readText(checkTimeZone, 'Write a name such as Europe/Madrid.').prefault('UTC'),
};
