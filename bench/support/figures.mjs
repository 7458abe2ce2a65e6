const LINES = Array.from({ length: 8 }, (_, at) => ({
  sku: `SKU-${1000 + at}`,
  name: 'Stoneware mug, glazed, 350 ml',
  quantity: at + 1,
  price: '12.50',
  tax: '2.63',
}));

/** About 1 KB of JSON. */
export function order(id) {
  const address = { street: '12 Market Street', city: 'Springfield', postcode: '28001', country: 'ES' };
  return { id, status: 'paid', currency: 'EUR', total: '450.00', email: 'customer@example.com', address, lines: LINES };
}

export function quantile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export const median = (values) => quantile(values, 0.5);

export function figure(value) {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/** The median, and half the range as a share of it. */
export function withSpread(values) {
  const spread = Math.round((50 * (Math.max(...values) - Math.min(...values))) / median(values));
  return figure(median(values)) + (values.length > 1 ? ` ±${spread}%` : '');
}

export function markdownTable(head, rows) {
  const widths = head.map((_, at) => Math.max(3, ...[head, ...rows].map((row) => String(row[at] ?? '').length)));
  const line = (cells) => `| ${widths.map((width, at) => String(cells[at] ?? '').padEnd(width)).join(' | ')} |`;
  return [line(head), line(widths.map((width) => '-'.repeat(width))), ...rows.map(line)].join('\n');
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** In milliseconds. */
export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
