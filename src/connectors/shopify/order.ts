import { isRecord, parseJson } from '../../core/json.ts';
import { offsetText, toWallClock } from '../../core/time-zone.ts';
import { ORDER_AMOUNTS } from './order-query.ts';

/** A GraphQL object. A field that was not asked for is undefined, and stays out of the JSON. */
export type Node = Record<string, unknown>;

const FULFILMENT: Record<string, string> = {
  FULFILLED: 'fulfilled',
  PARTIALLY_FULFILLED: 'partial',
  RESTOCKED: 'restocked',
};
const snakeNames = new Map<string, string>();
/** As Shopify counts them. `Intl` gives what people write, which has no cents in COP, HUF or IDR. */
const WITHOUT_DECIMALS = new Set(
  'BIF BYR CLP DJF GNF ISK JPY KMF KRW MGA MRU PYG RWF UGX VND VUV XAF XOF XPF'.split(' '),
);
const WITH_THREE_DECIMALS = new Set('BHD IQD JOD KWD LYD OMR TND'.split(' '));

function snake(name: string): string {
  if (!snakeNames.has(name))
    snakeNames.set(
      name,
      name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    );
  return snakeNames.get(name) as string;
}

/** The fields whose names differ only in spelling. */
function plain(node: Node, names: readonly string[]): Node {
  const fields: Node = {};
  for (const name of names) fields[snake(name)] = node[name];
  return fields;
}

const one = (value: unknown, convert: (node: Node) => unknown) => (isRecord(value) ? convert(value) : value);
const each = (value: unknown, convert: (node: Node) => unknown) =>
  Array.isArray(value) ? value.map((item) => one(item, convert)) : value;
const nodesOf = (connection: unknown) => one(connection, ({ nodes }) => nodes);
const lower = (value: unknown) => (typeof value === 'string' ? value.toLowerCase() : value);
const tagsOf = (tags: unknown) => (Array.isArray(tags) ? tags.join(', ') : tags);
const pairsOf = (attributes: unknown) => each(attributes, ({ key, value }) => ({ name: key, value }));

/** The number that ends a `gid://shopify/Order/501`, exact beyond 2^53. */
function idOf(gid: unknown): unknown {
  const digits = typeof gid === 'string' ? /(?:^|\/)([1-9]\d*)(?:\?|$)/.exec(gid)?.[1] : undefined;
  return digits ? parseJson(digits) : null;
}

function localTime(time: unknown, zone: string): unknown {
  if (typeof time !== 'string') return time;
  const instant = Date.parse(time);
  return toWallClock(instant, zone).slice(0, 19) + offsetText(instant, zone);
}

function decimalsOf(currency: string): number {
  if (WITHOUT_DECIMALS.has(currency)) return 0;
  return WITH_THREE_DECIMALS.has(currency) ? 3 : 2;
}

/** GraphQL writes "10.5" where a webhook has "10.50". */
function amountOf({ amount, currencyCode }: Node): string {
  const decimals = decimalsOf(String(currencyCode));
  const [whole = '', fraction = ''] = String(amount).split('.');
  const digits = fraction.replace(/0+$/, '').padEnd(decimals, '0');
  return digits ? `${whole}.${digits}` : whole;
}

/** A webhook gives each amount twice: as `name` in the shop's currency, and as `name_set` in both. */
function money(name: string, bag: unknown): Node {
  const side = (value: unknown) => one(value, (node) => ({ amount: amountOf(node), currency_code: node.currencyCode }));
  return {
    [name]: one(bag, ({ shopMoney }) => one(shopMoney, amountOf)),
    [`${name}_set`]: one(bag, (both) => ({
      shop_money: side(both.shopMoney),
      presentment_money: side(both.presentmentMoney),
    })),
  };
}

const taxLinesOf = ({ taxLines }: Node) =>
  each(taxLines, ({ title, rate, priceSet }) => ({ title, rate, ...money('price', priceSet) }));

const chargesOf = (line: Node) => ({
  tax_lines: taxLinesOf(line),
  discount_allocations: each(line.discountAllocations, ({ allocatedAmountSet }) => money('amount', allocatedAmountSet)),
});

const toAddress = (address: Node) => ({
  ...plain(address, ['firstName', 'lastName', 'name', 'company', 'address1', 'address2', 'city', 'zip', 'province']),
  ...plain(address, ['provinceCode', 'country', 'phone', 'latitude', 'longitude']),
  country_code: address.countryCodeV2,
});

const toCustomer = (customer: Node) => ({
  id: idOf(customer.id),
  admin_graphql_api_id: customer.id,
  ...plain(customer, ['firstName', 'lastName', 'note', 'taxExempt']),
  email: one(customer.defaultEmailAddress, ({ emailAddress }) => emailAddress),
  phone: one(customer.defaultPhoneNumber, ({ phoneNumber }) => phoneNumber),
  tags: tagsOf(customer.tags),
});

const toLineItem = (item: Node) => ({
  id: idOf(item.id),
  admin_graphql_api_id: item.id,
  ...plain(item, [
    'name',
    'title',
    'variantTitle',
    'sku',
    'vendor',
    'quantity',
    'currentQuantity',
    'taxable',
    'requiresShipping',
  ]),
  gift_card: item.isGiftCard,
  product_id: one(item.product, ({ id }) => idOf(id)),
  variant_id: one(item.variant, ({ id }) => idOf(id)),
  ...money('price', item.originalUnitPriceSet),
  ...money('total_discount', item.totalDiscountSet),
  properties: pairsOf(item.customAttributes),
  ...chargesOf(item),
});

const toShippingLine = (line: Node) => ({
  id: idOf(line.id),
  ...plain(line, ['title', 'code', 'source']),
  ...money('price', line.originalPriceSet),
  ...money('discounted_price', line.discountedPriceSet),
  ...chargesOf(line),
});

/** An order under the names, and in the formats, of the `orders/*` webhooks. Their times are in the shop's `zone`. */
export function toWebhookOrder(order: Node, zone: string): Node {
  const record: Node = {
    id: idOf(order.legacyResourceId),
    admin_graphql_api_id: order.id,
    ...plain(order, ['name', 'phone', 'note', 'test', 'confirmed', 'confirmationNumber', 'poNumber', 'sourceName']),
    ...plain(order, ['taxesIncluded', 'taxExempt', 'customerLocale', 'paymentGatewayNames']),
    order_number: order.number,
    email: order.email ?? '',
    contact_email: order.email,
    tags: tagsOf(order.tags),
    cancel_reason: lower(order.cancelReason),
    financial_status: lower(order.displayFinancialStatus),
    fulfillment_status: FULFILMENT[String(order.displayFulfillmentStatus)] ?? null,
    currency: order.currencyCode,
    presentment_currency: order.presentmentCurrencyCode,
    discount_codes: Array.isArray(order.discountCodes)
      ? order.discountCodes.map((code: unknown) => ({ code }))
      : undefined,
    note_attributes: pairsOf(order.customAttributes),
    tax_lines: taxLinesOf(order),
    customer: one(order.customer, toCustomer),
    billing_address: one(order.billingAddress, toAddress),
    shipping_address: one(order.shippingAddress, toAddress),
    line_items: each(nodesOf(order.lineItems), toLineItem),
    shipping_lines: each(nodesOf(order.shippingLines), toShippingLine),
  };
  for (const name of ['createdAt', 'updatedAt', 'processedAt', 'closedAt', 'cancelledAt'])
    record[snake(name)] = localTime(order[name], zone);
  for (const name of ORDER_AMOUNTS) Object.assign(record, money(snake(name), order[`${name}Set`]));
  return record;
}
