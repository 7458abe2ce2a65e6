import { asItLooks } from '../../core/compare.ts';
import { stringifyJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { type Text, say } from '../../core/sentences/index.ts';
import { COMPARED_FIELDS } from './deliver.ts';
import type { Product } from './product.ts';

type Field = 'sku' | (typeof COMPARED_FIELDS)[number];

const CHECKED_FIELDS: readonly Field[] = ['sku', ...COMPARED_FIELDS];

const looks = (value: unknown) => (typeof value === 'string' ? asItLooks(value) : value);
const shown = (value: unknown) => clip(stringifyJson(value ?? null), 200);

/** The first field that was sent, and that the channel says it holds otherwise. Such a write is not done. */
export function alteredField(sent: Product, stored: Product): Field | undefined {
  return CHECKED_FIELDS.find((field) => sent[field] !== undefined && looks(sent[field]) !== looks(stored[field]));
}

export function storedOtherwise(channel: string, field: Field, sent: Product, stored: Product): Text {
  return say('channel.storedOtherwise', {
    channel,
    sku: sent.sku,
    field,
    sent: shown(sent[field]),
    stored: shown(stored[field]),
  });
}
