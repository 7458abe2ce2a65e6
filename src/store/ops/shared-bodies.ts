// A large event that many flows filter out is stored once. Their jobs have neither `body` nor `bytes`, and point here.
import { SHARED_BODIES, BODY_SHARES } from '../tables.ts';
import type { Tx } from '../tx.ts';
import type { Arrival } from './arrival.ts';

const ofShared = (what: string) =>
  `(select ${what} from body_shares h join shared_bodies b on b.id = h.shared where h.job = j.id)`;

/** SQL for the payload of the job `j`, wherever it is kept. */
export const PAYLOAD = {
  body: `coalesce(j.body, ${ofShared('b.body')})`,
  bytes: `case when j.body is null then coalesce(j.bytes, ${ofShared('b.bytes')}) end`,
  size: `coalesce(octet_length(j.body), octet_length(j.bytes), ${ofShared('coalesce(octet_length(b.body), octet_length(b.bytes))')})`,
};

/** `known` are those that were not stored, being repeats. One of those may still be the one that brings the body. */
export async function storeSharedBodies(tx: Tx, arrivals: Arrival[], known: Set<Arrival>): Promise<void> {
  const sharing = arrivals.filter(({ entry }) => entry.sharedAs !== undefined);
  for (const same of Map.groupBy(sharing, ({ entry }) => entry.sharedAs).values()) {
    const jobs = same.filter((arrival) => !known.has(arrival)).map(({ id }) => id);
    const [shared] = jobs;
    const body = same.find(({ entry }) => entry.body.length > 0)?.entry.body;
    if (shared === undefined || body === undefined) continue;
    const isText = typeof body === 'string';
    await tx.insert(SHARED_BODIES, [{ id: shared, body: isText ? body : null, bytes: isText ? null : body }]);
    await tx.insert(
      BODY_SHARES,
      jobs.map((job) => ({ job, shared })),
    );
  }
}

/** A body goes with the last job that shares it. */
export async function dropShares(tx: Tx, jobs: number[]): Promise<void> {
  // Locked first, or two that drop the last shares at once would each leave the body to the other.
  const shared = await tx.column<number>(
    'select id from shared_bodies where id in (select shared from body_shares where job = any(?)) order by id for update',
    jobs,
  );
  if (shared.length === 0) return;
  await tx.run('delete from body_shares where job = any(?)', jobs);
  await tx.run(
    'delete from shared_bodies where id = any(?) and not exists (select 1 from body_shares where shared = shared_bodies.id)',
    shared,
  );
}
