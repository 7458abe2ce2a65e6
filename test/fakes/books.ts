// Stand-ins for the services in examples/. Each answers one request, and keeps its records in `stored`.
import type { Answer, Seen } from '../support/http.ts';

const cents = (amount: number) => Math.round(amount * 100) / 100;
const sum = (amounts: number[]) => cents(amounts.reduce((total, amount) => total + amount, 0));

export function fakeXero(accepts: (headers) => Promise<boolean>) {
  const stored = [];
  async function answer({ method, url, headers, text }: Seen): Promise<Answer> {
    if (!(await accepts(headers))) return { status: 401 };
    if (headers['xero-tenant-id'] !== 'tenant-1') return { status: 403 };
    if (url.pathname !== '/api.xro/2.0/Invoices') return { status: 404 };
    // Without it, the answer is XML.
    if (!headers.accept?.startsWith('application/json')) return { body: '<Response/>' };
    if (method === 'GET') {
      const numbers = url.searchParams.get('InvoiceNumbers').split(',');
      return {
        body: { Status: 'OK', Invoices: stored.filter(({ InvoiceNumber }) => numbers.includes(InvoiceNumber)) },
      };
    }
    const [invoice] = JSON.parse(text).Invoices;
    if (invoice.LineItems.length === 0) return { status: 400, body: { ErrorNumber: 10, Type: 'ValidationException' } };
    const Total = sum(invoice.LineItems.flatMap(({ LineAmount, TaxAmount }) => [LineAmount, TaxAmount]));
    stored.push({ ...invoice, InvoiceID: crypto.randomUUID(), Total });
    return { body: { Status: 'OK', Invoices: stored.slice(-1) } };
  }
  return { stored, answer };
}

/** The real one has 500 to a page. */
const HOLDED_PAGE = 2;

export function fakeHolded() {
  const stored = [];
  function answer({ method, url, headers, text }: Seen): Answer {
    if (headers.key !== 'holded-key') return { status: 401 };
    if (url.pathname !== '/api/invoicing/v1/documents/invoice') return { body: '<html>Not found</html>' };
    if (method === 'GET') {
      const [from, to, page] = ['starttmp', 'endtmp', 'page'].map((name) => Number(url.searchParams.get(name)));
      const dated = stored.filter(({ date }) => date >= from && date <= to);
      return { body: dated.slice((page - 1) * HOLDED_PAGE, page * HOLDED_PAGE) };
    }
    const { desc, date, contactName, items } = JSON.parse(text);
    if (!Number.isInteger(date)) return { body: { status: 0, info: 'date needed' } };
    const total = sum(items.map(({ units, subtotal, tax }) => units * subtotal * (1 + tax / 100)));
    const id = String(stored.length).padStart(24, 'a');
    stored.push({ id, desc, date, contactName, total });
    return { body: { status: 1, id, invoiceNum: '', contactId: id } };
  }
  return { stored, answer };
}

export function fakeSheets() {
  const stored = [];
  function answer({ method, url, headers, text }: Seen): Answer {
    if (url.pathname === '/token') return { body: { access_token: 'ya29.token', expires_in: 3599 } };
    if (headers.authorization !== 'Bearer ya29.token') return { status: 401 };
    const range = /^\/v4\/spreadsheets\/sheet-1\/values\/(Orders!.*)$/.exec(url.pathname)?.[1];
    if (!range) return { status: 404 };
    if (method === 'GET')
      return { body: { range, majorDimension: 'ROWS', ...(stored.length > 0 && { values: stored }) } };
    const { values } = JSON.parse(text);
    const isValid =
      range.endsWith(':append') && url.searchParams.has('valueInputOption') && values.every(Array.isArray);
    if (!isValid) return { status: 400, body: { error: { code: 400, status: 'INVALID_ARGUMENT' } } };
    stored.push(...values);
    return { body: { spreadsheetId: 'sheet-1', updates: { updatedRows: values.length } } };
  }
  return { stored, answer };
}
