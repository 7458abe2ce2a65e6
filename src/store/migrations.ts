import { RefloatError } from '../core/errors.ts';

/** How a database spells the parts of a table definition that differ. */
export interface Spelling {
  int: string;
  text: string;
  bytes: string;
  serial: string;
  /** Follows a table that is stored in the order of its primary key. */
  clustered: string;
  /** Follows a table whose rows come and go all the time. */
  churning: string;
  /** The id, as the last part of the queue's order. */
  tieBreaker: string;
  /** Follows the index of jobs by time. */
  byTimeOnly: string;
  /** Defines what its KeyIndex needs. */
  keyIndex: string;
  /** The tables that have a job's variant. */
  keyedTables: string[];
}

/** Format N is what the first N of these make. A released one is never edited. */
const MIGRATIONS: ((spelling: Spelling) => string)[] = [
  ({ int, text, bytes, serial, clustered, churning, tieBreaker, byTimeOnly, keyIndex }) => `
    create table jobs (
      id ${int} primary key, flow ${text} not null, key ${text} not null, slot ${int} not null, kept ${int} not null,
      received_at ${int} not null, extra ${text}, headers ${text}, body ${text}, bytes ${bytes});
    ${keyIndex};
    create index jobs_by_time on jobs (flow, kept, received_at, id) ${byTimeOnly};

    create table queue (
      id ${int} primary key, flow ${text} not null, stage ${int} not null, rank ${int} not null,
      priority ${int} not null, since ${int} not null, size ${int} not null, lane ${text}, pass ${int} not null,
      progress ${text}, worker ${int}, turn ${int}, verdict ${text}) ${churning};
    create index queue_by_rank on queue (flow, stage, rank, ${tieBreaker});
    create index queue_by_lane on queue (lane, id) where lane is not null;
    create table lanes (lane ${text} primary key, head ${int}) ${clustered} ${churning};

    create table shelf (
      id ${int} primary key, flow ${text} not null, status ${text} not null, at ${int} not null, cause ${text},
      reason ${text} not null, reason_group ${text}, progress ${text});
    create index shelf_by_status on shelf (flow, status, id);

    create table attempts (
      job ${int} not null, number ${int} not null, at ${int} not null, ms double precision not null,
      outcome ${text} not null, detail ${text}, primary key (job, number)) ${clustered};
    create table steps (
      job ${int} not null, name ${text} not null, at ${int} not null, key ${text} not null, result ${text},
      primary key (job, name));
    create table edits (job ${int} primary key, body ${text} not null);
    create table delivered (lane ${text} primary key, job ${int} not null, digest ${text} not null) ${clustered};
    create table actions (
      id ${serial} primary key, flow ${text} not null, job ${int}, at ${int} not null, who ${text} not null,
      action ${text} not null, note ${text});
    create index actions_by_job on actions (job);

    create table workers (
      id ${int} primary key, started_at ${int} not null, seen_at ${int} not null, report ${text} not null,
      policies ${text} not null) ${churning};
    create table gates (name ${text} primary key, state ${text} not null) ${churning};
    create table holds (
      flow ${text} not null, name ${text} not null, at ${int} not null, who ${text} not null, reason ${text},
      primary key (flow, name));
    create table leases (name ${text} primary key, owner ${text} not null, expires_at ${int} not null);

    create table tally_log (
      id ${serial} primary key, scope ${text} not null, at ${int} not null, counts ${text} not null) ${churning};
    create table tallies (
      span ${int} not null, at ${int} not null, scope ${text} not null, name ${text} not null,
      amount double precision not null, primary key (span, at, scope, name)) ${clustered};
    create table records (
      kind ${text} not null, id ${text} not null, revision ${int} not null, at ${int} not null,
      data ${text} not null, primary key (kind, id));
  `,
  ({ int, text, bytes, clustered, keyedTables }) => `
    ${keyedTables.map((table) => `alter table ${table} rename column slot to variant;`).join(' ')}
    ${['shelf', 'holds', 'actions'].map((table) => `alter table ${table} add column sentence ${text};`).join(' ')}
    create table shared_bodies (id ${int} primary key, body ${text}, bytes ${bytes});
    create table body_shares (job ${int} primary key, shared ${int} not null);
    create index body_shares_by_body on body_shares (shared);
    create table waits (job ${int} primary key, flow ${text} not null, key ${text} not null);
    create index waits_by_link on waits (flow, key);
    create table results (job ${int} primary key, result ${text} not null);
    create table sightings (job ${int} primary key, at ${int} not null, records ${int} not null);
    create table differences (
      flow ${text} not null, key ${text} not null, kind ${text} not null, job ${int}, window_from ${int},
      window_to ${int}, read_at ${int} not null, data ${text} not null, primary key (flow, key)) ${clustered};
  `,
];

export const FORMAT = MIGRATIONS.length;

/** The scripts that take a store from `format` to this release's. */
export function migrationsFrom(format: number, spelling: Spelling): string[] {
  if (format > FORMAT) {
    throw new RefloatError('store_too_new', `The store has format ${format}, and this Refloat knows up to ${FORMAT}.`, {
      hint: 'It was left untouched. Upgrade Refloat.',
    });
  }
  return MIGRATIONS.slice(format).map((migration) => migration(spelling));
}

export function missingStore(where: string): RefloatError {
  return new RefloatError('no_store', `There is no store ${where}.`, { hint: 'Check `store` in the config.' });
}
