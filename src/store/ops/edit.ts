import type { Entry } from '../../core/job.ts';
import { withNewHeader } from '../../core/ledger.ts';
import { HOLDER, SHELF } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { laneFor } from './arrival.ts';
import { remember } from './ledger.ts';
import { type Signature, lockLetters, sign } from './letters.ts';
import { putRecords } from './records.ts';
import { letterProgress, readExtra, writeJson } from './rows.ts';

declare module './records.ts' {
  interface RecordKinds {
    /** By `FLOW/KEY`: the key that a person's edit gave that key's job. The source may still list the old one. */
    moved: string;
  }
}

export interface EditRequest extends Signature {
  id: number;
  body: string;
  /** How many earlier edits the person had seen. */
  edits?: number | undefined;
  /** The key that the edited payload has, if that is another. */
  rekeyed?: Pick<Entry, 'key' | 'group'> | undefined;
}

export type Edit =
  { is: 'done' | 'closed' | 'inDoubt' } | { is: 'taken'; by: number } | { is: 'overtaken'; who: string };

/** Gives an open dead letter another payload to send. The original stays. */
export async function editLetter(tx: Tx, request: EditRequest): Promise<Edit> {
  const { id, body, rekeyed } = request;
  const {
    lanes,
    letters: [letter],
  } = await lockLetters(tx, [id]);
  if (!letter) {
    await lanes.advance();
    return { is: 'closed' };
  }
  const editors = await tx.column<string>(`select who from actions where job = ? and action = 'edit' order by id`, id);
  if (editors.length > (request.edits ?? Infinity)) {
    await lanes.advance();
    return { is: 'overtaken', who: editors.at(-1) as string };
  }
  const { flow } = letter;
  const before = letterProgress(letter);
  const progress = { ...(before.doubt ? before : withNewHeader(before, tx.now)), edited: true };
  if (rekeyed) {
    const [holder] = await tx.dialect.keys.find(flow, [rekeyed.key], HOLDER);
    if (before.doubt === 'sent' || holder !== undefined) {
      await lanes.advance();
      return holder === undefined ? { is: 'inDoubt' } : { is: 'taken', by: holder };
    }
    await moveToKey(tx, flow, id, rekeyed);
    // Someone may have entered it by hand under the right key.
    if (tx.policy(flow).destination.canRead) progress.doubt = 'filed';
  }
  await tx.run(
    'insert into edits (job, body) values (?, ?) on conflict (job) do update set body = excluded.body',
    id,
    body,
  );
  await tx.insert(SHELF, [{ ...letter, progress: writeJson(progress) }], 'replace');
  await sign(tx, [letter], 'edit', request);
  await lanes.advance();
  return { is: 'done' };
}

/** The old key stays known, so that a repeat of the faulty event is still a duplicate. */
async function moveToKey(tx: Tx, flow: string, id: number, rekeyed: Pick<Entry, 'key' | 'group'>): Promise<void> {
  const policy = tx.policy(flow);
  const job = (await tx.one<{ key: string; extra: string | null }>('select key, extra from jobs where id = ?', id))!;
  await tx.dialect.keys.move([{ id, flow, key: rekeyed.key, variant: HOLDER }]);
  if (policy.mode === 'latest') {
    const extra = writeJson({ ...readExtra(job.extra), lane: laneFor(rekeyed, policy) });
    await tx.run('update jobs set extra = ? where id = ?', extra, id);
  } else {
    await remember(tx, flow, [[job.key, 'moved']]);
  }
  await putRecords(tx, 'moved', [{ id: `${flow}/${job.key}`, data: rekeyed.key }]);
  await tx.run(
    'update differences set key = ? where flow = ? and key = ? and not exists (select 1 from differences where flow = ? and key = ?)',
    rekeyed.key,
    flow,
    job.key,
    flow,
    rekeyed.key,
  );
}
