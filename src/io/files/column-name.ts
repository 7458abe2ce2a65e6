/** In such a column 1.10 and 1.1 are two things. */
const CODE =
  /(?:^|[^a-z])(?:id|sku|key|code|c[oó]digo|ref|reference|version|ip|zip|phone|ean|barcode|model|number|no\.?)$/;
const DATE = /^(?:date|fecha)(?![a-z])|(?:^|[^a-z])(?:date|datum|fecha|timestamp|created|updated|modified|at)$/;
const AMOUNT_WORD =
  '(?:(?:sub)?total|price|amount|cost|balance|importe|monto|precio|costo|coste|saldo|preço|prix|montant|preis|betrag)';
/** It may be followed by a currency, or in Spanish by an adjective. */
const AMOUNT = new RegExp(
  String.raw`(?:^|[^a-z])${AMOUNT_WORD}(?:[ _](?:gs\.?|usd|eur|pyg|unitario|neto|bruto)| ?[([].*[)\]])?$`,
);

/** What a column's name says of its cells. */
export function meaningOf(name: string): 'code' | 'date' | 'amount' | undefined {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  if (CODE.test(words)) return 'code';
  if (DATE.test(words)) return 'date';
  return AMOUNT.test(words) ? 'amount' : undefined;
}
