import { type Body, bodySize } from '../../core/body.js';
import type { Claim } from '../../core/job.js';
import type { Tx } from '../tx.js';

/** A payload in `bytes` has no size here. */
type Text = Pick<Claim, 'id' | 'key' | 'headers' | 'body' | 'textAt'> & { receivedAt: number; size: number | null };

type Columns = [ids: number[], keys: string[], headers: (string | null)[], times: number[], sizes: (number | null)[]];

const FIELDS = ['id', 'key', 'headers', 'received_at', 'octet_length(body)'];
const FROM = 'from jobs where id = any(?)';

/** PostgreSQL goes on finding rows while the first ones are read. */
async function separateTexts(tx: Tx, ids: number[]): Promise<Text[]> {
  type Row = [number, string, string | null, number, number | null, string | null];
  const rows = await tx.tuples<Row>(`select ${FIELDS.join()}, body ${FROM}`, ids);
  return rows.map(([id, key, headers, receivedAt, size, body]) => ({
    id,
    key,
    headers,
    receivedAt,
    size,
    body: body ?? '',
  }));
}

/** From SQLite, a string each would be made twice between the threads, and copied by every collection while it waits. */
async function joinedTexts(tx: Tx, wanted: number[]): Promise<Text[]> {
  const lists = FIELDS.map((field) => `json_group_array(${field})`).join();
  const [row = []] = await tx.tuples<unknown[]>(
    `select ${lists}, cast(group_concat(body, '') as blob) ${FROM}`,
    wanted,
  );
  const texts = row.pop() as Uint8Array | null;
  const [ids, keys, headers, times, sizes] = row.map((json) => JSON.parse(json as string) as unknown) as Columns;
  const body = texts ?? new Uint8Array();
  let end = 0;
  return ids.map((id, at) => {
    const [size, textAt] = [sizes[at] ?? null, end];
    end += size ?? 0;
    return {
      id,
      key: keys[at] as string,
      headers: headers[at] ?? null,
      receivedAt: times[at] as number,
      size,
      body,
      textAt,
    };
  });
}

const idsOf = (claims: Claim[]) => claims.map(({ id }) => id);

/** Fills in what claims need from the other tables. */
export async function loadPayloads(tx: Tx, claims: Claim[]): Promise<void> {
  if (claims.length === 0) return;
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const binary: Claim[] = [];
  for (const text of await (tx.dialect.isConcurrent ? separateTexts : joinedTexts)(tx, idsOf(claims))) {
    const claim = byId.get(text.id) as Claim;
    claim.key = text.key;
    claim.headers = text.headers;
    if (claim.lane && tx.policy(claim.flow).mode === 'latest') claim.ageMs = Math.max(0, tx.now - text.receivedAt);
    if (text.size === null) binary.push(claim);
    else [claim.body, claim.size, claim.textAt] = [text.body, text.size, text.textAt];
  }

  async function replaceBodies(sql: string, of: Claim[]): Promise<void> {
    for (const [id, body] of of.length > 0 ? await tx.tuples<[number, Body | null]>(sql, idsOf(of)) : [])
      Object.assign(byId.get(id) as Claim, { body: body ?? '', size: bodySize(body ?? ''), textAt: undefined });
  }
  await replaceBodies('select id, bytes from jobs where id = any(?)', binary);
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
