import { expect, test } from 'vitest';
import { toWebhookOrder } from './order.ts';

const bag = (amount, currencyCode = 'EUR') => ({
  shopMoney: { amount, currencyCode },
  presentmentMoney: { amount: '1900.0', currencyCode: 'JPY' },
});

test("an order takes the webhook's names and formats", () => {
  const order = {
    id: 'gid://shopify/Order/9007199254740993',
    legacyResourceId: '9007199254740993',
    name: '#1001',
    number: 1001,
    createdAt: '2026-06-01T22:30:00Z',
    cancelledAt: null,
    email: null,
    tags: ['b2b', 'rush'],
    currencyCode: 'EUR',
    displayFinancialStatus: 'PARTIALLY_REFUNDED',
    displayFulfillmentStatus: 'UNFULFILLED',
    discountCodes: ['TEN'],
    totalPriceSet: bag('10.5'),
    totalTaxSet: null,
    customAttributes: [{ key: 'VAT', value: 'ES1' }],
    customer: {
      id: 'gid://shopify/Customer/7',
      firstName: 'Your',
      defaultEmailAddress: { emailAddress: 'you@example.com' },
      defaultPhoneNumber: null,
    },
    billingAddress: { address1: '1 Main St', provinceCode: 'M', countryCodeV2: 'ES' },
    shippingAddress: null,
    lineItems: {
      nodes: [
        {
          id: 'gid://shopify/LineItem/5',
          sku: 'MUG',
          quantity: 2,
          product: null,
          variant: { id: 'gid://shopify/ProductVariant/6' },
          originalUnitPriceSet: bag('4.0'),
          taxLines: [{ title: 'IVA', rate: 0.21, priceSet: bag('1.68') }],
          discountAllocations: [{ allocatedAmountSet: bag('0.125') }],
        },
      ],
    },
    shippingLines: {
      nodes: [{ id: 'gid://shopify/ShippingLine/8', title: 'Post', originalPriceSet: bag('2.5', 'KWD') }],
    },
  };
  expect(toWebhookOrder(order, 'Europe/Madrid')).toMatchObject({
    id: 9007199254740993n,
    admin_graphql_api_id: order.id,
    name: '#1001',
    order_number: 1001,
    email: '',
    created_at: '2026-06-02T00:30:00+02:00',
    cancelled_at: null,
    tags: 'b2b, rush',
    currency: 'EUR',
    financial_status: 'partially_refunded',
    fulfillment_status: null,
    discount_codes: [{ code: 'TEN' }],
    total_price: '10.50',
    total_tax: null,
    note_attributes: [{ name: 'VAT', value: 'ES1' }],
    total_price_set: {
      shop_money: { amount: '10.50', currency_code: 'EUR' },
      presentment_money: { amount: '1900', currency_code: 'JPY' },
    },
    customer: { id: 7, first_name: 'Your', email: 'you@example.com', phone: null },
    billing_address: { address1: '1 Main St', province_code: 'M', country_code: 'ES' },
    shipping_address: null,
    line_items: [
      {
        id: 5,
        sku: 'MUG',
        quantity: 2,
        product_id: null,
        variant_id: 6,
        price: '4.00',
        tax_lines: [{ title: 'IVA', rate: 0.21, price: '1.68' }],
        discount_allocations: [{ amount: '0.125' }],
      },
    ],
    shipping_lines: [{ id: 8, title: 'Post', price: '2.500' }],
  });
});

test.each([
  ['COP', '150000.00'],
  ['HUF', '150000.00'],
  ['IDR', '150000.00'],
  ['PYG', '150000'],
  ['IQD', '150000.000'],
])('an amount in %s has the decimals of its webhook', (currency, amount) => {
  expect(toWebhookOrder({ totalPriceSet: bag('150000.0', currency) }, 'UTC').total_price).toBe(amount);
});
