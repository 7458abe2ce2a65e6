import type { Cause, LetterState, Link } from '../core/job.ts';
import type { Text } from '../core/sentences/index.ts';

export type Value = string | number | Uint8Array | null;
export type ColumnType = 'int8' | 'float8' | 'text' | 'bytea';

/** What a dialect needs to know to insert many rows at once. */
export interface Table<Row = unknown> {
  name: string;
  columns: string[];
  types: ColumnType[];
  fields: string[];
  replacing: string;
  readonly row?: Row;
}

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** The rows' values one after another. */
export function valuesOf<Row>({ fields }: Table<Row>, rows: Iterable<Row>): Value[] {
  const values: Value[] = [];
  for (const row of rows) for (const field of fields) values.push((row[field as keyof Row] ?? null) as Value);
  return values;
}

/** For each column, whether the rows differ in it. */
export function varyingColumns(values: Value[], width: number): boolean[] {
  return Array.from({ length: width }, (_, column) => {
    for (let at = column + width; at < values.length; at += width) if (values[at] !== values[column]) return true;
    return false;
  });
}

function table<Row>(name: string, key: string, types: Record<string, ColumnType>): Table<Row> {
  const columns = Object.keys(types);
  const updates = columns
    .filter((column) => !key.split(', ').includes(column))
    .map((column) => `${column} = excluded.${column}`);
  const replacing = `on conflict (${key}) do update set ${updates.join(', ')}`;
  return { name, columns, types: Object.values(types), fields: columns.map(camelCase), replacing };
}

/** What is left of a job's payload. */
export const KEPT = { whole: 0, pruned: 1, erased: 2 } as const;

/** The variant of the job that stands for its key. */
export const HOLDER = 0;

export interface JobRow {
  id: number;
  flow: string;
  key: string;
  /** 0 for the key's holder, the job's id once it is replaced, or a negative digest for content kept aside. */
  variant: number;
  kept: number;
  receivedAt: number;
  /** JobExtra as JSON. */
  extra: string | null;
  headers: string | null;
  /** A payload is in `body` if it is text, and in `bytes` if not. */
  body: string | null;
  bytes: Uint8Array | null;
}

export interface JobExtra {
  lane?: string | undefined;
  priority?: number | undefined;
  version?: string | undefined;
  arrivedAt?: number | undefined;
  /** Stands in for the payload once that is gone. */
  digest?: string | undefined;
  hasOwnKey?: boolean | undefined;
  isWanted?: boolean | undefined;
  /** Its key before the flow's `key` was changed. */
  formerKey?: string | undefined;
  /** It has its new key, and has yet to become that key's holder. */
  isMoving?: boolean | undefined;
  /** Why the store has only this key: a read `matched` it, saw it as a `stray`, or an edit `moved` its job away. */
  remembered?: 'matched' | 'stray' | 'moved' | undefined;
}

export const JOBS = table<JobRow>('jobs', 'id', {
  id: 'int8',
  flow: 'text',
  key: 'text',
  variant: 'int8',
  kept: 'int8',
  received_at: 'int8',
  extra: 'text',
  headers: 'text',
  body: 'text',
  bytes: 'bytea',
});

/** Where an unfinished job stands. `fresh` jobs are ranked by priority, and all others by when they are due. */
export const STAGE = { fresh: 0, retry: 1, delayed: 2, suspect: 3, passed: 4, awaiting: 5 } as const;
/** Added to the stage of a job that is not at the head of its lane. */
export const BEHIND = 10;
/** Added to the stage of a job that a worker holds. */
export const CLAIMED = 20;

export interface QueueRow {
  id: number;
  flow: string;
  stage: number;
  rank: number;
  priority: number;
  since: number;
  size: number;
  lane: string | null;
  /** 1 if an incident's hold lets it through. */
  pass: number;
  progress: string | null;
}

export const QUEUE = table<QueueRow>('queue', 'id', {
  id: 'int8',
  flow: 'text',
  stage: 'int8',
  rank: 'int8',
  priority: 'int8',
  since: 'int8',
  size: 'int8',
  lane: 'text',
  pass: 'int8',
  progress: 'text',
});

/** `duplicate` is a conflict that has been dealt with. */
export type ShelfStatus = LetterState | 'filtered' | 'superseded' | 'conflict' | 'duplicate';

/** A job that ended some other way than by delivery. One that is neither here nor in the queue is done. */
export interface ShelfRow {
  id: number;
  flow: string;
  status: ShelfStatus;
  at: number;
  cause?: Cause | null;
  /** In English, to search and group by. */
  reason: string;
  /** The reason as JSON, where it is a sentence of Refloat's own. */
  sentence?: string | null;
  reasonGroup?: string | null;
  progress?: string | null;
}

export const SHELF = table<ShelfRow>('shelf', 'id', {
  id: 'int8',
  flow: 'text',
  status: 'text',
  at: 'int8',
  cause: 'text',
  reason: 'text',
  sentence: 'text',
  reason_group: 'text',
  progress: 'text',
});

export interface AttemptRow {
  job: number;
  number: number;
  at: number;
  ms: number;
  outcome: string;
  /** AttemptDetail as JSON. */
  detail: string | null;
}

export interface AttemptDetail {
  reason?: Text | undefined;
  status?: number | undefined;
  reply?: string | undefined;
  /** What went out, where that is not the payload as it came. */
  sent?: string | undefined;
  sentDigest?: string | undefined;
  spans?: Record<string, number> | undefined;
  fallbacks?: string[] | undefined;
}

export const ATTEMPTS = table<AttemptRow>('attempts', 'job, number', {
  job: 'int8',
  number: 'int8',
  at: 'int8',
  ms: 'float8',
  outcome: 'text',
  detail: 'text',
});

/** What a read last saw at the destination for a job's key. */
export const SIGHTINGS = table<{ job: number; at: number; records: number }>('sightings', 'job', {
  job: 'int8',
  at: 'int8',
  records: 'int8',
});

/** A key on which the two ends are not known to agree. */
export interface DifferenceRow {
  flow: string;
  key: string;
  /** A kind of difference, or `unread` for a key that the next run is to read again. */
  kind: string;
  job: number | null;
  /** The window in which it shows. */
  windowFrom: number | null;
  windowTo: number | null;
  readAt: number;
  /** The difference as JSON. */
  data: string;
}

export const DIFFERENCES = table<DifferenceRow>('differences', 'flow, key', {
  flow: 'text',
  key: 'text',
  kind: 'text',
  job: 'int8',
  window_from: 'int8',
  window_to: 'int8',
  read_at: 'int8',
  data: 'text',
});

/** A job, and the job of an earlier flow that it is waiting for. */
export const WAITS = table<Link & { job: number }>('waits', 'job', { job: 'int8', flow: 'text', key: 'text' });

export const RESULTS = table<{ job: number; result: string }>('results', 'job', { job: 'int8', result: 'text' });

export const LANES = table<{ lane: string; head: number | null }>('lanes', 'lane', { lane: 'text', head: 'int8' });

export const DELIVERED = table<{ job: number; lane: string; digest: string }>('delivered', 'lane', {
  lane: 'text',
  job: 'int8',
  digest: 'text',
});

export interface ActionRow {
  flow: string;
  job: number | null;
  at: number;
  who: string;
  action: string;
  note: string | null;
  /** The note as JSON, where it is a sentence of Refloat's own. */
  sentence?: string | null;
}

export const ACTIONS = table<ActionRow>('actions', 'id', {
  flow: 'text',
  job: 'int8',
  at: 'int8',
  who: 'text',
  action: 'text',
  note: 'text',
  sentence: 'text',
});

export const STEPS = table<{ job: number; name: string; at: number; key: string }>('steps', 'job, name', {
  job: 'int8',
  name: 'text',
  at: 'int8',
  key: 'text',
});

export const TALLY_LOG = table<{ scope: string; at: number; counts: string }>('tally_log', 'id', {
  scope: 'text',
  at: 'int8',
  counts: 'text',
});

export const TALLIES = table<{ span: number; at: number; scope: string; name: string; amount: number }>(
  'tallies',
  'span, at, scope, name',
  { span: 'int8', at: 'int8', scope: 'text', name: 'text', amount: 'float8' },
);

export const RECORDS = table<{ kind: string; id: string; revision: number; at: number; data: string }>(
  'records',
  'kind, id',
  {
    kind: 'text',
    id: 'text',
    revision: 'int8',
    at: 'int8',
    data: 'text',
  },
);

export const SHARED_BODIES = table<Pick<JobRow, 'id' | 'body' | 'bytes'>>('shared_bodies', 'id', {
  id: 'int8',
  body: 'text',
  bytes: 'bytea',
});

export const BODY_SHARES = table<{ job: number; shared: number }>('body_shares', 'job', {
  job: 'int8',
  shared: 'int8',
});
