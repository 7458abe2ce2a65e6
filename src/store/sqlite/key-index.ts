import { JOBS, type JobRow, type Table, valuesOf } from '../tables.ts';
import type { Dialect, JobKey, KeyIndex } from '../tx.ts';

// Keys arrive in no order, so an ordinary index would rewrite a whole page for each new job, at every commit.
// Instead the newest jobs are indexed in memory, and written to `job_keys` in one sorted run when there are
// enough of them. Nothing is lost in a crash: the jobs past the `indexed` mark are simply read again.
//
// Both halves hold hints, a hash with an id, and every hit is checked against the job's own row. So a hint may
// be stale or belong to another key, but no job may lack one.

export const KEY_INDEX_TABLES = `
  create table job_ids (last integer not null, indexed integer not null);
  insert into job_ids values (0, 0);
  create table job_keys (
    hash integer not null, slot integer not null, id integer not null, primary key (hash, slot, id)) without rowid`;

export const MOST_UNINDEXED = 32_768;

const JOB_KEYS: Table = {
  name: 'job_keys',
  columns: ['hash', 'variant', 'id'],
  types: ['int8', 'int8', 'int8'],
  fields: ['hash', 'variant', 'id'],
  replacing: '',
};

/** 31 bits of FNV-1a. It is part of the stored format. */
export function hashOf(flow: string, key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < flow.length; at++) hash = Math.imul(hash ^ flow.charCodeAt(at), 0x01000193);
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 15)) & 0x7fffffff;
}

/** A relay's batches have no key, and are never looked up by one. */
const isKeyless = ({ key, variant, id }: JobKey) => key === '' && variant === id;

export class SqliteKeyIndex implements KeyIndex {
  readonly #sql: Pick<Dialect, 'query' | 'run' | 'insert'>;
  /** By hash: variant, id, variant, id… oldest first. */
  #recent = new Map<number, number[]>();
  #indexed = -1;
  #seen = 0;
  #seenAtBegin = 0;
  #isCurrent = false;

  constructor(sql: Pick<Dialect, 'query' | 'run' | 'insert'>) {
    this.#sql = sql;
  }

  /** Other processes may have added jobs since the last transaction. */
  begin(): void {
    this.#isCurrent = false;
    this.#seenAtBegin = this.#seen;
  }

  /** The ids that were handed out will be used again, perhaps by another process. */
  rolledBack(): void {
    this.#seen = Math.min(this.#seen, this.#seenAtBegin);
  }

  /** Not `max(id)`: an id must never come back after its job is deleted. */
  async nextIds(count: number): Promise<number[]> {
    await this.#catchUp();
    if (this.#seen - this.#indexed >= MOST_UNINDEXED) await this.#writeOut();
    const first = this.#seen + 1;
    this.#seen += count;
    await this.#sql.run('update job_ids set last = ?', [this.#seen]);
    return Array.from({ length: count }, (_, at) => first + at);
  }

  async insertJobs(rows: JobRow[]): Promise<number> {
    await this.#catchUp();
    const hashes = rows.map(({ flow, key }) => hashOf(flow, key));
    const written = await this.#writtenAmong(hashes);
    const fresh = new Map<number, JobRow>();
    for (const [at, row] of rows.entries()) {
      const hash = hashes[at] as number;
      const mayBeTaken = row.variant !== row.id && (written.has(hash) || this.#recent.has(hash));
      if (mayBeTaken && (await this.#occupant(row, hash, written.has(hash), fresh)) !== undefined) continue;
      fresh.set(row.id, row);
      this.#remember(row, hash);
    }
    return this.#sql.insert(JOBS, valuesOf(JOBS, fresh.values()), '');
  }

  async find(flow: string, keys: string[], variant?: number): Promise<number[]> {
    await this.#catchUp();
    const hashes = keys.map((key) => hashOf(flow, key));
    const written = await this.#writtenAmong(hashes);
    const ids: number[] = [];
    for (const [at, key] of keys.entries()) {
      const hash = hashes[at] as number;
      if (variant === undefined) {
        for (const id of await this.#everyJob(flow, key, hash)) ids.push(id);
      } else {
        const id = await this.#occupant({ flow, key, variant }, hash, written.has(hash));
        if (id !== undefined) ids.push(id);
      }
    }
    return ids;
  }

  async move(jobs: JobKey[]): Promise<void> {
    await this.#catchUp();
    // Other processes learn only of new ids by themselves, so these hints go straight to the written half.
    if (this.#seen > this.#indexed) await this.#writeOut();
    for (const { id, key, variant } of jobs)
      await this.#sql.run('update jobs set key = ?, variant = ? where id = ?', [key, variant, id]);
    const hints = jobs.flatMap(({ flow, key, variant, id }) => [hashOf(flow, key), variant, id]);
    await this.#sql.insert(JOB_KEYS, hints, 'on conflict do nothing');
  }

  async forget(jobs: JobKey[]): Promise<void> {
    for (const { flow, key, variant, id } of jobs) {
      // A job that was replaced is still indexed under the variant that it had.
      await this.#sql.run('delete from job_keys where hash = ? and variant in (0, ?) and id = ?', [
        hashOf(flow, key),
        variant,
        id,
      ]);
    }
  }

  async #column(sql: string, ...parameters: Parameters<Dialect['query']>[1]): Promise<number[]> {
    return (await this.#sql.query(sql, parameters)).rows.map(([value]) => value as number);
  }

  async #writtenAmong(hashes: number[]): Promise<Set<number>> {
    if (this.#indexed === 0) return new Set();
    return new Set(
      await this.#column(
        'select value from json_each(?) where exists (select 1 from job_keys where hash = value)',
        hashes,
      ),
    );
  }

  /** Newest first, since that is the one that holds a key which keeps being replaced. */
  async #occupant(
    { flow, key, variant }: Omit<JobKey, 'id'>,
    hash: number,
    isWritten: boolean,
    unstored?: Map<number, JobRow>,
  ) {
    const hints = this.#recent.get(hash) ?? [];
    for (let at = hints.length - 2; at >= 0; at -= 2) {
      if (hints[at] !== variant) continue;
      const id = hints[at + 1] as number;
      const row = unstored?.get(id);
      if (row && row.flow === flow && row.key === key && row.variant === variant) return id;
      const [current] = row
        ? []
        : await this.#column('select variant from jobs where id = ? and flow = ? and key = ?', id, flow, key);
      if (current === variant) return id;
    }
    if (!isWritten) return undefined;
    const sql = `select j.id from job_keys k cross join jobs j on j.id = k.id
      where k.hash = ? and k.variant = ? and j.variant = k.variant and j.flow = ? and j.key = ? order by k.id desc limit 1`;
    return (await this.#column(sql, hash, variant, flow, key))[0];
  }

  #everyJob(flow: string, key: string, hash: number): Promise<number[]> {
    const recent = (this.#recent.get(hash) ?? []).filter((_, at) => at % 2 === 1);
    const sql = `select id from jobs where id in (select id from job_keys where hash = ? union all select value from json_each(?))
      and +flow = ? and key = ?`;
    return this.#column(sql, hash, recent, flow, key);
  }

  #remember(job: JobKey, hash: number): void {
    if (!isKeyless(job) && !this.#recent.get(hash)?.push(job.variant, job.id))
      this.#recent.set(hash, [job.variant, job.id]);
  }

  async #catchUp(): Promise<void> {
    if (this.#isCurrent) return;
    const [last = 0, indexed = 0] = ((await this.#sql.query('select last, indexed from job_ids', [])).rows[0] ??
      []) as number[];
    if (indexed !== this.#indexed) {
      this.#recent = new Map<number, number[]>();
      this.#indexed = indexed;
      this.#seen = indexed;
    }
    if (last > this.#seen) {
      const { rows } = await this.#sql.query('select id, flow, key, variant from jobs where id > ? order by id', [
        Math.max(this.#seen, indexed),
      ]);
      for (const [id, flow, key, variant] of rows as [number, string, string, number][])
        this.#remember({ id, flow, key, variant }, hashOf(flow, key));
    }
    this.#seen = last;
    this.#isCurrent = true;
  }

  async #writeOut(): Promise<void> {
    const values: number[] = [];
    for (const hash of Int32Array.from(this.#recent.keys()).sort()) {
      const hints = this.#recent.get(hash) as number[];
      for (let at = 0; at < hints.length; at += 2) values.push(hash, hints[at] as number, hints[at + 1] as number);
    }
    await this.#sql.insert(JOB_KEYS, values, 'on conflict do nothing');
    await this.#sql.run('update job_ids set indexed = ?', [this.#seen]);
    this.#recent = new Map<number, number[]>();
    this.#indexed = this.#seen;
  }
}
