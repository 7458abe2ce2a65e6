import { messageOf } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { because, DONE, OutcomeError, type Failure, type Outcome } from '../../core/outcome.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import type { Product } from '../channels/product.ts';
import { invalid } from '../channels/deliver.ts';
import type { Row, ShopApi } from './api.ts';
import { alterationOf, toItem } from './product.ts';

/** One product on its way to the shop. */
export interface Write {
  readonly product: Product;
  /** What the shop has under its SKU. */
  row?: Row | undefined;
  outcome?: Outcome | undefined;
  /** The shop refused to create it, perhaps because it is there already. */
  isContested?: boolean;
}

const CONTESTED = new Set<unknown>(['product_invalid_sku', 'woocommerce_rest_product_not_created']);

export function failureOf(error: unknown): Failure {
  return error instanceof OutcomeError ? error.outcome : { kind: 'doubt', reason: messageOf(error) };
}

function refusalOf(error: Record<string, unknown>): Outcome {
  const status = isRecord(error.data) ? Number(error.data.status) : 400;
  const said = { reason: clip(`${String(error.message)} (${String(error.code)})`, 500), reply: stringifyJson(error) };
  if (status === 401 || status === 403) return { kind: 'misconfigured', ...said };
  if (error.code === 'woocommerce_rest_product_not_created') {
    // Another request is creating it, or a deleted product left a row that only the REST API heeds.
    return { kind: 'doubt', ...said, ...because(say('woo.skuHeld', { refusal: said.reason })) };
  }
  return { kind: status >= 500 ? 'doubt' : 'invalid', ...said };
}

function settle(write: Write, answer: unknown, asVariation: boolean): void {
  if (isRecord(answer) && isRecord(answer.error)) {
    write.isContested = !write.row && CONTESTED.has(answer.error.code);
    write.outcome = refusalOf(answer.error);
  } else if (isRecord(answer) && answer.id && (!write.row || answer.id === write.row.id)) {
    write.row = answer as Row;
    const alteration = alterationOf(write.product, write.row, asVariation);
    write.outcome = alteration ? invalid(alteration) : DONE;
  } else {
    write.outcome = { kind: 'doubt', ...because(say('woo.unanswered')) };
  }
}

/** Sends products, or the variations of `parentId`, and gives each its outcome. It throws if the request fails. */
export async function sendBatch(api: ShopApi, writes: Write[], parentId: unknown, call: Call): Promise<void> {
  if (writes.length === 0) return;
  const asVariation = parentId !== undefined;
  const lists = Object.entries({
    create: writes.filter(({ row }) => !row),
    update: writes.filter(({ row }) => row),
  }).filter(([, list]) => list.length > 0);
  const content = lists.map(([name, list]) => [
    name,
    list.map(({ product, row }) => toItem(product, row, asVariation)),
  ]);
  const path = asVariation ? `products/${Number(parentId)}/variations/batch` : 'products/batch';
  let reply: unknown;
  try {
    reply = (await api.write('POST', path, Object.fromEntries(content), call)).json();
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'invalid') throw error;
    // Nothing was applied: the shop takes smaller batches, or a firewall objects to one product.
    if (writes.length === 1) return void ((writes[0] as Write).outcome = failure);
    const half = Math.ceil(writes.length / 2);
    await sendBatch(api, writes.slice(0, half), parentId, call);
    return sendBatch(api, writes.slice(half), parentId, call);
  }
  for (const [name, list] of lists) {
    const answers = isRecord(reply) ? reply[name] : undefined;
    // A failed create names no SKU, so only its place identifies it.
    const isWhole = Array.isArray(answers) && answers.length === list.length;
    list.forEach((write, at) => settle(write, isWhole ? answers[at] : undefined, asVariation));
  }
}
