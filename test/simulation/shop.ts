import type { Random } from './random.ts';
import type { Story } from './story.ts';
import type { Time } from './time.ts';

export type Kind = 'invoice' | 'refund' | 'stock';

/** An order, a refund or a product, as webhooks and lists show it. A product's `total` is its stock. */
export interface Body {
  id: number | string;
  /** As unique as `id`, and as good a key. */
  ref: string;
  total: number;
  status: 'pending' | 'processing' | 'completed';
  /** The destination refuses a record without one. */
  vat: string;
  version: number;
}

export interface Item {
  kind: Kind;
  /** Such as `invoice 501`. */
  name: string;
  body: Body & { id: number };
  createdAt: number;
  updatedAt: number;
}

export class ListFailed extends Error {}

export class Shop {
  readonly #time: Time;
  readonly #story: Story;
  readonly items: Item[] = [];
  /** Every webhook that it has sent, any of which it may send again. */
  readonly webhooks: { item: Item; body: Body }[] = [];
  listFailsUntil = 0;
  /** How many times it has been listed, by which the judge knows when to look for a new run. */
  listings = 0;

  constructor(time: Time, story: Story) {
    this.#time = time;
    this.#story = story;
  }

  /** Refunds are numbered like orders, so that two flows meet on one key. */
  create(kind: Kind, random: Random): Item {
    const id = 501 + this.items.filter((item) => item.kind === kind).length;
    const now = this.#time.now();
    const body = {
      id,
      ref: `R${id}`,
      total: random.between(1, 99),
      status: random.chance(0.15) ? 'pending' : 'processing',
      vat: kind !== 'stock' && random.chance(0.1) ? '' : `V${id}`,
      version: 1,
    } as const;
    const item = { kind, name: `${kind} ${id}`, body, createdAt: now, updatedAt: now };
    this.items.push(item);
    this.#story.tell(
      `created, ${body.status}, total ${body.total}${body.vat ? '' : ', with no VAT number'}`,
      item.name,
    );
    return item;
  }

  change(item: Item, changes: Partial<Omit<Body, 'id'>>): void {
    item.body = { ...item.body, ...changes, version: item.body.version + 1 };
    item.updatedAt = this.#time.now();
    this.#story.tell(`version ${item.body.version} at the shop has ${JSON.stringify(changes)}`, item.name);
  }

  /** By either key, also as a garbled webhook spells it. */
  itemOf(kind: Kind, key: unknown): Item | undefined {
    const name = `${kind} ${String(key).replace('R', '').replace('O', '0')}`;
    return this.items.find((item) => item.name === name);
  }

  within(
    kind: Kind,
    by: 'createdAt' | 'updatedAt',
    { from = -Infinity, to = Infinity }: { from?: number; to?: number },
  ) {
    return this.items.filter((item) => item.kind === kind && item[by] >= from && item[by] <= to);
  }

  list(kind: Kind, by: 'createdAt' | 'updatedAt', from: Date | undefined, to: Date | undefined): Body[] {
    this.listings++;
    if (this.#time.now() < this.listFailsUntil) throw new ListFailed('HTTP 500 from the shop');
    return this.within(kind, by, { from: from?.getTime(), to: to?.getTime() }).map(({ body }) => ({ ...body }));
  }
}
