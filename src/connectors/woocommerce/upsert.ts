import { type Outcome, OutcomeError } from '../../core/outcome.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { type Product, lackOf } from '../channels/product.ts';
import { invalid } from '../channels/deliver.ts';
import type { Row, ShopApi } from './api.ts';
import type { Query } from './auth.ts';
import { type Write, failureOf, sendBatch } from './batch.ts';
import { FIELDS, lookUp } from './catalogue.ts';
import { isVariable, isVariation, parentSkuOf } from './product.ts';
import { isKeptUnique, isRewritten } from './sku.ts';

type Found = Map<string, Row[]>;

const NO_LOOK_UP: Found = new Map();

function lackToCreate(product: Product): string | undefined {
  if (parentSkuOf(product)) return lackOf(product, ['price']);
  const type = product.extras?.woocommerce?.type;
  return lackOf(product, type === 'variable' || type === 'grouped' ? ['name'] : ['name', 'price']);
}

const canBeCreatedBlind = (product: Product) =>
  isKeptUnique(product.sku) && !parentSkuOf(product) && !lackToCreate(product);

async function find(api: ShopApi, skus: string[], query: Query, call: Call): Promise<Found> {
  try {
    return await lookUp(api, skus, query, call);
  } catch (error) {
    // Nothing has been written, and no product is to blame.
    const failure = failureOf(error);
    const kind = failure.kind === 'invalid' || failure.kind === 'misconfigured' ? 'misconfigured' : 'unavailable';
    throw new OutcomeError({ ...failure, kind });
  }
}

function findAll(api: ShopApi, writes: Write[], call: Call): Promise<Found> {
  const skus = writes.flatMap(({ product }) => [product.sku, parentSkuOf(product) ?? []].flat());
  const fields = writes.some(({ product }) => product.images) ? `${FIELDS},images,image,meta_data` : FIELDS;
  return find(api, skus, { _fields: fields }, call);
}

function objectionTo(product: Product, rows: Row[]): Text | undefined {
  const { sku } = product;
  if (isRewritten(sku)) return say('woo.rewritesSku', { sku: JSON.stringify(sku) });
  if (rows.length > 1) return say('woo.twins', { sku, ids: rows.map(({ id }) => String(id)) });
  return rows.length === 0 ? lackToCreate(product) : undefined;
}

function locate(write: Write, found: Found): void {
  const rows = found.get(write.product.sku) ?? [];
  const objection = objectionTo(write.product, rows);
  write.row = rows[0];
  write.outcome = objection ? invalid(objection) : undefined;
}

/** A product in the trash is in no look-up, but keeps its SKU. Someone put it there, so it is not brought back unasked. */
async function blameTrash(api: ShopApi, writes: Write[], call: Call): Promise<void> {
  const uncreated = writes.filter(
    ({ row, outcome, isContested }) => !row && (isContested || outcome?.kind === 'invalid'),
  );
  const skus = uncreated.map(({ product }) => product.sku);
  const trash = await find(api, skus, { status: 'trash', _fields: 'id,parent_id,sku' }, call);
  for (const write of uncreated) {
    const { sku } = write.product;
    const [row] = trash.get(sku) ?? [];
    if (row) write.outcome = invalid(say('woo.inTrash', { sku, id: Number(row.parent_id) || row.id }));
  }
}

/** Products go first, so that a new variation can follow its new parent. Variations need a request per parent. */
async function sendAll(api: ShopApi, writes: Write[], found: Found, call: Call): Promise<void> {
  for (const write of writes) locate(write, found);
  const open = writes.filter(({ outcome }) => !outcome);
  const variations = open.filter(({ product, row }) => (row ? isVariation(row) : parentSkuOf(product)));
  const products = open.filter((write) => !variations.includes(write));
  await sendBatch(api, products, undefined, call);

  const families = new Map<unknown, Write[]>();
  for (const write of variations) {
    const sku = parentSkuOf(write.product) ?? '';
    const sent = products.find(({ product }) => product.sku === sku);
    const parent = sent?.row ?? found.get(sku)?.[0];
    const parentId = write.row?.parent_id ?? (parent && isVariable(parent) ? parent.id : undefined);
    if (parentId) families.getOrInsert(parentId, []).push(write);
    else if (sent?.outcome?.kind === 'doubt') write.outcome = sent.outcome;
    else write.outcome = invalid(say('woo.noParent', { sku: write.product.sku, parent: sku }));
  }
  for (const [parentId, family] of families) await sendBatch(api, family, parentId, call);
}

/** Gives the function that writes up to `batchSize` products by SKU, although the shop only knows them by id. */
export function upserter(api: ShopApi, batchSize: number) {
  // After a whole batch of new products the next is likely new too. The shop refuses a SKU that it has.
  let isFirstLoad = false;

  return async (products: Product[], isFirstTry: boolean, call: Call): Promise<Outcome[]> => {
    const writes = products.map((product): Write => ({ product }));
    const skipsLookUp = isFirstLoad && isFirstTry && products.every(canBeCreatedBlind);
    isFirstLoad = false;
    try {
      const found = skipsLookUp ? NO_LOOK_UP : await findAll(api, writes, call);
      await sendAll(api, writes, found, call);

      const contested = writes.filter(({ isContested }) => isContested);
      if (contested.length > 0) {
        const refusals = contested.map(({ outcome }) => outcome);
        for (const write of contested) write.outcome = undefined;
        const foundNow = await findAll(api, contested, call);
        const isThere = ({ product }: Write) => Boolean(foundNow.get(product.sku)?.length);
        contested.forEach((write, at) => (write.outcome = isThere(write) ? undefined : refusals[at]));
        await sendAll(api, contested.filter(isThere), foundNow, call);
      }
      await blameTrash(api, writes, call);
      const wereNew = contested.length === 0 && [...found.values()].every((rows) => rows.length === 0);
      isFirstLoad = wereNew && products.length >= batchSize / 2;
    } catch (error) {
      // What earlier requests settled stays settled.
      for (const write of writes) write.outcome ??= failureOf(error);
    }
    return writes.map(({ outcome }) => outcome as Outcome);
  };
}
