import type { FlowPolicy } from '../../core/policy.ts';
import { BEHIND, CLAIMED, LANES } from '../tables.ts';
import type { Tx } from '../tx.ts';

/** The lane of an `order` group, or of a key in `latest` mode. Flows that share keys share their lanes. */
export function laneOf({ name: flow, sharers }: FlowPolicy, name: string): string {
  return `${sharers?.[0] ?? flow}/${name}`;
}

/**
 * Jobs in one lane run one at a time, in id order: only its head is outside the BEHIND stages. A dead letter can
 * stay the head, which blocks the lane. Whoever changes a lane's jobs locks the lane first.
 */
export class Lanes {
  readonly #tx: Tx;
  private readonly heads = new Map<string, number | null>();

  private busy = new Set<string>();

  private constructor(tx: Tx) {
    this.#tx = tx;
  }

  static async lock(tx: Tx, names: Iterable<string | null | undefined>): Promise<Lanes> {
    const lanes = new Lanes(tx);
    await lanes.include(names);
    return lanes;
  }

  /** Locks only the lanes that nobody else has. */
  static async lockFree(tx: Tx, names: (string | null | undefined)[]): Promise<Lanes> {
    const wanted = names.filter((lane) => typeof lane === 'string');
    if (!tx.dialect.isConcurrent || wanted.length === 0) return Lanes.lock(tx, wanted);
    const lanes = new Lanes(tx);
    const sql = 'select lane, head from lanes where lane = any(?) for update skip locked';
    for (const [lane, head] of await tx.tuples<[string, number | null]>(sql, wanted)) lanes.heads.set(lane, head);
    const skipped = wanted.filter((lane) => !lanes.heads.has(lane));
    if (skipped.length > 0)
      lanes.busy = new Set(await tx.column<string>('select lane from lanes where lane = any(?)', skipped));
    return lanes;
  }

  get count(): number {
    return this.heads.size;
  }

  isBusy(lane: string | undefined): boolean {
    return lane !== undefined && this.busy.has(lane);
  }

  async include(names: Iterable<string | null | undefined>): Promise<void> {
    const tx = this.#tx;
    const heads = this.heads;
    const lanes = [...new Set(names)]
      .filter((lane): lane is string => typeof lane === 'string' && !heads.has(lane))
      .sort();
    if (lanes.length === 0) return;
    if (tx.dialect.isConcurrent) {
      await tx.insert(
        LANES,
        lanes.map((lane) => ({ lane, head: null })),
        'on conflict (lane) do update set head = lanes.head',
      );
    }
    for (const lane of lanes) heads.set(lane, null);
    const stored = await tx.tuples<[string, number | null]>('select lane, head from lanes where lane = any(?)', lanes);
    for (const [lane, head] of stored) heads.set(lane, head);
  }

  /** If job `id` is the head, its place goes to `heir`, or else to the next in line. */
  leave(lane: string | null | undefined, id: number, heir: number | null = null): void {
    if (lane && this.heads.get(lane) === id) this.heads.set(lane, heir);
  }

  /** Gives each lane a head that can run. Call it once the queue rows are written. */
  async advance(): Promise<void> {
    const tx = this.#tx;
    const heads = this.heads;
    if (heads.size === 0) return;
    const headless = [...heads].filter(([, head]) => head === null).map(([lane]) => lane);
    const firsts = await tx.tuples<[string, number | null]>(
      'select f.value, (select min(id) from queue where lane = f.value) from unnest(?::text[]) as f(value)',
      headless,
    );
    for (const [lane, first] of firsts) heads.set(lane, first);

    const led = [...heads].flatMap(([lane, head]) => (head === null ? [] : { lane, head }));
    await tx.insert(LANES, led, 'replace');
    await tx.send(
      'delete from lanes where lane = any(?)',
      headless.filter((lane) => heads.get(lane) === null),
    );
    await tx.send(
      `update queue set stage = stage - ${BEHIND} where id = any(?) and stage between ${BEHIND} and ${CLAIMED - 1}`,
      led.map(({ head }) => head),
    );
  }
}
