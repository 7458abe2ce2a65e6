import { type Body, bodySize } from '../../core/body.ts';
import type { Claim } from '../../core/job.ts';
import type { Tx } from '../tx.ts';

/** A payload in `bytes` has a null `body` here. */
type Text = [id: number, key: string, headers: string | null, body: Body | null, textAt?: number, size?: number];

type Columns = [ids: number[], keys: string[], headers: (string | null)[], sizes: (number | null)[]];

const FEWEST_JOINED = 8;
const FROM = 'from jobs where id = any(?)';

/** From SQLite, a string each would be made twice between the threads, and copied by every collection while it waits. */
async function joinedTexts(tx: Tx, wanted: number[]): Promise<Text[]> {
  const lists = ['id', 'key', 'headers', 'octet_length(body)'].map((field) => `json_group_array(${field})`).join();
  const [row = []] = await tx.tuples<unknown[]>(
    `select ${lists}, cast(group_concat(body, '') as blob) ${FROM}`,
    wanted,
  );
  const texts = (row.pop() as Uint8Array | null) ?? new Uint8Array();
  const [ids, keys, headers, sizes] = row.map((json) => JSON.parse(json as string) as unknown) as Columns;
  let end = 0;
  return ids.map((id, at) => {
    const size = sizes[at] ?? undefined;
    const textAt = end;
    end += size ?? 0;
    return [id, keys[at] as string, headers[at] ?? null, size === undefined ? null : texts, textAt, size];
  });
}

const idsOf = (claims: Claim[]) => claims.map(({ id }) => id);

/** The same for a stream's batches: a buffer each costs more to hand between the threads than to read. */
async function joinBytes(tx: Tx, byId: Map<number, Claim>, wanted: number[]): Promise<void> {
  const [[places = '[]', bytes = ''] = []] = await tx.tuples<[string, Uint8Array]>(
    `select json_group_array(json_array(id, length(bytes))), cast(group_concat(bytes, '') as blob) ${FROM}`,
    wanted,
  );
  let end = 0;
  for (const [id, size] of JSON.parse(places) as [number, number][]) {
    Object.assign(byId.get(id) as Claim, { body: bytes, bytesAt: end, size });
    end += size;
  }
}

/** Fills in what claims need from the other tables. */
export async function loadPayloads(tx: Tx, claims: Claim[]): Promise<void> {
  if (claims.length === 0) return;
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const texts =
    tx.dialect.isConcurrent || claims.length < FEWEST_JOINED
      ? tx.tuples<Text>(`select id, key, headers, body ${FROM}`, idsOf(claims))
      : joinedTexts(tx, idsOf(claims));
  const binary: Claim[] = [];
  for (const [id, key, headers, body, textAt, size] of await texts) {
    const claim = byId.get(id) as Claim;
    claim.key = key;
    claim.headers = headers;
    if (body === null) binary.push(claim);
    else claim.body = body;
    if (size !== undefined) {
      claim.textAt = textAt;
      claim.size = size;
    }
  }

  const states = claims.filter((claim) => claim.lane && tx.policy(claim.flow).mode === 'latest');
  const arrivals =
    states.length > 0 ? await tx.tuples<[number, number]>(`select id, received_at ${FROM}`, idsOf(states)) : [];
  for (const [id, receivedAt] of arrivals) (byId.get(id) as Claim).ageMs = Math.max(0, tx.now - receivedAt);

  async function replaceBodies(sql: string, of: Claim[]): Promise<void> {
    for (const [id, body] of of.length > 0 ? await tx.tuples<[number, Body | null]>(sql, idsOf(of)) : [])
      Object.assign(byId.get(id) as Claim, { body: body ?? '', size: bodySize(body ?? ''), textAt: undefined });
  }
  const isStreamed = (claim: Claim) => tx.policy(claim.flow).mode === 'stream' && !claim.progress?.edited;
  if (!tx.dialect.isConcurrent && binary.length >= FEWEST_JOINED && binary.every(isStreamed))
    await joinBytes(tx, byId, idsOf(binary));
  else await replaceBodies(`select id, bytes ${FROM}`, binary);
  const edited = claims.filter((claim) => claim.progress?.edited);
  await replaceBodies('select job, body from edits where job = any(?)', edited);

  const skippable = claims.filter((claim) => claim.lane && tx.policy(claim.flow).destination.skipsUnchanged);
  if (skippable.length === 0) return;
  const lanes = skippable.map(({ lane }) => lane as string);
  const digests = new Map(
    await tx.tuples<[string, string]>('select lane, digest from delivered where lane = any(?)', lanes),
  );
  for (const claim of skippable) claim.delivered = digests.get(claim.lane as string);
}
