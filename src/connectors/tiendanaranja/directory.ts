import { messageOf } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { MINUTE } from '../../core/units.ts';
import type { SellerApi } from './api.ts';
import { entityIdOf } from './records.ts';

/** Shorter than a stay in the queue, where somebody else's create cannot be seen either. */
const PERIOD_MS = 5 * MINUTE;
const LOOK_UPS_BEFORE_LISTING = 50;

/** Finds the ids of SKUs: one by one, or during a bulk load in one reading of the seller's list. */
export class Directory {
  readonly #api: SellerApi;
  readonly #context: ConnectorContext;
  #period: { until: number; lookUps: number; ids?: Map<string, string> | undefined } = { until: 0, lookUps: 0 };

  constructor(api: SellerApi, context: ConnectorContext) {
    this.#api = api;
    this.#context = context;
  }

  async idNow(sku: string, call: Call): Promise<string | undefined> {
    const row = await this.#api.find(sku, call);
    return row && entityIdOf(row);
  }

  /** Only for a SKU that was never written from here, since the answer can be minutes old. */
  async recentId(sku: string, call: Call): Promise<string | undefined> {
    const now = this.#context.clock.now();
    if (now >= this.#period.until) this.#period = { until: now + PERIOD_MS, lookUps: 0 };
    const period = this.#period;
    if (++period.lookUps === LOOK_UPS_BEFORE_LISTING) {
      period.ids = await this.#list(call).catch((error: unknown) => {
        this.#context.log.warn({ reason: messageOf(error) }, 'The list of products cannot be read. Asking by SKU.');
        return undefined;
      });
    }
    return period.ids ? period.ids.get(sku.toLowerCase()) : this.idNow(sku, call);
  }

  async #list(call: Call): Promise<Map<string, string>> {
    const ids = new Map<string, string>();
    for await (const rows of this.#api.ownProducts(call)) {
      for (const row of rows) {
        const id = entityIdOf(row);
        if (!id || typeof row.sku !== 'string') throw new Error('A product has no sku or no id.');
        ids.set(row.sku.toLowerCase(), id);
      }
    }
    return ids;
  }
}
