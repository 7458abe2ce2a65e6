/** What WordPress's `sanitize_text_field` alters, in a SKU that is saved and in a list of them that is looked for. */
const REWRITTEN = /<|%[\da-f]{2}|[\t\r\n]| {2}/i;
/** The width of the column by which the shop tells that a SKU is taken. */
const LONGEST_GUARDED = 100;

export const isRewritten = (sku: string) => REWRITTEN.test(sku);

/** Whether the shop refuses a second product with this SKU. PHP takes "0" for none. */
export const isKeptUnique = (sku: string) => sku !== '0' && sku.length <= LONGEST_GUARDED;
