import { statfs } from 'node:fs/promises';
import { resolve } from 'node:path';
import { RefloatError, codeOf } from '../core/errors.ts';
import type { Admission, Entry } from '../core/job.ts';
import type { FlowPolicy } from '../core/policy.ts';
import type { Notes } from '../core/ports/runtime.ts';
import type { Backend, SqlClient, StoreOptions } from './backend.ts';
import { GroupCommit } from './group-commit.ts';
import { missingStore } from './migrations.ts';
import { OPERATIONS, type OperationName } from './operations.ts';
import type { TypedRecords } from './ops/records.ts';
import type { StepEnd, StepStart } from './ops/steps.ts';
import { isAbsent, keepOrphanedLog } from './sqlite/files.ts';
import type { Tx } from './tx.ts';

export type { StoreOptions };

type Operations = {
  [Name in OperationName]: (typeof OPERATIONS)[Name] extends (tx: Tx, ...args: infer Args) => infer Result
    ? (...args: Args) => Result
    : never;
};

export interface Store extends Omit<Operations, keyof TypedRecords>, TypedRecords {
  readonly isRemote: Backend['isRemote'];
  /** Its `location` is a path on this machine. */
  readonly isFile: boolean;
  /** The file, or the address without its password. */
  readonly location: string;
  /** As it was given, password and all, for a connection of one's own. */
  address(): string;
  /** Tells the store the rules of the flows that this process adds to or delivers. */
  configure(policies: FlowPolicy[]): void;
  /** Runs `task` just before the next group of operations is sent, so that what it asks for joins that commit. */
  soon(task: () => void): void;
  /** Sends what is waiting without waiting for the turn to end. */
  flush(): void;
  /** Nothing has been asked of it that it has not answered. */
  isIdle(): boolean;
  /** These two join the other calls of this turn in one `beginSteps` or `endSteps`. */
  beginStep(start: StepStart): Promise<string | undefined>;
  endStep(end: StepEnd): Promise<void>;
  addWithin(client: SqlClient, entries: Entry[]): Promise<Admission[]>;
  notes(scope: string): Notes;
  watch(listener: () => void): () => void;
  /** How much more it can take. Infinity where its disk cannot be seen from here. */
  freeBytes(): Promise<number>;
  maintain(): Promise<void>;
  /** Leaves no trace of what was deleted, where that is in Refloat's hands. */
  purge(): Promise<void>;
  close(): Promise<void>;
}

export function isPostgres(location: string): boolean {
  return /^postgres(ql)?:\/\//.test(location);
}

async function openBackend(options: StoreOptions): Promise<Backend> {
  if (isPostgres(options.location)) return (await import('./postgres/backend.ts')).openPostgres(options);
  const isFile = options.location !== ':memory:';
  const location = isFile ? resolve(options.location) : options.location;
  if (isFile && options.ifMissing && isAbsent(location)) throw missingStore(`at ${location}`);
  if (isFile) keepOrphanedLog(location);
  const isInline = !isFile || (options.inline ?? Boolean(options.clock ?? options.random));
  if (isInline) return (await import('./sqlite/inline.ts')).openInline({ ...options, location });
  return (await import('./sqlite/client.ts')).openThreaded({ ...options, location });
}

export async function openStore(options: StoreOptions): Promise<Store> {
  const backend = await openBackend(options).catch((error: unknown) => {
    if (codeOf(error) !== 'no_store' || typeof options.ifMissing !== 'function') throw error;
    options.ifMissing(error as RefloatError);
    return undefined;
  });
  if (!backend) return openStore({ ...options, location: ':memory:' });
  const isFile = !backend.isRemote && options.location !== ':memory:';
  const group = new GroupCommit(backend);
  const names = Object.keys(OPERATIONS) as OperationName[];
  const operations = Object.fromEntries(
    names.map((name) => [name, (...args: unknown[]) => group.send({ name, args })]),
  );

  const store: Store = {
    ...(operations as unknown as Operations & TypedRecords),
    isRemote: backend.isRemote,
    isFile,
    location: isPostgres(options.location)
      ? options.location.replace(/\/\/.*@|\?.*/g, (cut) => (cut.startsWith('?') ? '' : '//'))
      : options.location,
    address: () => options.location,
    add: (entries) => group.add(entries),
    beginStep: group.gathering('beginSteps'),
    endStep: group.gathering('endSteps'),
    configure: (policies) => backend.configure(policies),
    soon: (task) => group.soon(task),
    flush: () => group.flush(),
    isIdle: () => group.isIdle,
    async addWithin(client, entries) {
      if (!backend.within)
        throw new RefloatError('needs_postgres', 'Only a PostgreSQL store can add inside your transaction.');
      return (await backend.within(client, { name: 'add', args: [entries] })) as Admission[];
    },
    notes: (scope) => ({
      get: async <T>(key: string) => (await store.getRecords('note', [`${scope}/${key}`]))[0]?.data as T | undefined,
      async set(key, data) {
        const id = `${scope}/${key}`;
        await (data === undefined ? store.deleteRecords('note', [id]) : store.putRecords('note', [{ id, data }]));
      },
    }),
    watch: (listener) => backend.watch?.(listener) ?? (() => {}),
    maintain: async () => backend.maintain?.(),
    async freeBytes() {
      if (!isFile) return Infinity;
      const [{ bavail, bsize }, spare] = await Promise.all([statfs(options.location), store.spareBytes()]);
      return bavail * bsize + spare;
    },
    async purge() {
      if (isFile) await (await import('./transfer/purge.ts')).purge(options.location);
    },
    close: () => group.close(),
  };
  return store;
}
