import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { DONE, type Outcome, OutcomeError } from '../../core/outcome.ts';
import { role } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { PRODUCT_FIELDS, type Product, lackOf } from '../channels/product.ts';
import { expression } from '../../core/schema.ts';
import { MINUTE } from '../../core/units.ts';
import { CHANNEL, COMPARED_FIELDS, deliverProducts, invalid } from '../channels/deliver.ts';
import { Edit } from './edit.ts';
import { type Cell, Folder, type Row, fileOf } from './folder.ts';

const options = z.strictObject({
  dir: z.string().min(1),
  category: expression().prefault('category'),
  columns: z
    .record(z.string().trim().min(1), expression())
    .refine((columns) => Object.values(columns).some(({ text }) => text === 'sku'), 'One column must hold sku.'),
});

const LONGEST_CELL = 32_767;
const LONGEST_FILE_NAME_BYTES = 255;

function refuse(reason: string): never {
  throw new RefloatError('invalid_product', reason);
}

/** Text is written as a text cell, so `=1+1` is no formula and `007` keeps its zeros. */
function cellOf(heading: string, value: unknown): Cell {
  if (value === null || typeof value === 'number' || typeof value === 'boolean') return value;
  const parts = [value].flat().map((part) => (typeof part === 'string' ? part : stringifyJson(part)));
  const text = parts.join(', ');
  return text.length <= LONGEST_CELL ? text : refuse(`"${heading}" is longer than the 32,767 characters of a cell.`);
}

/** A folder can be mended, so its faults are no product's. */
function blameFolder(error: unknown): never {
  if (error instanceof OutcomeError || !isRecord(error) || !('syscall' in error)) throw error;
  const isPassing = ['ENOSPC', 'EDQUOT', 'EBUSY'].includes(codeOf(error) ?? '');
  throw new OutcomeError({ kind: isPassing ? 'unavailable' : 'misconfigured', reason: messageOf(error) });
}

/** A folder that does not exist yet can be made if the nearest one above it is writable. */
async function checkWritable(dir: string): Promise<void> {
  await access(dir, constants.W_OK).catch((error: unknown) =>
    codeOf(error) === 'ENOENT' && dirname(dir) !== dir ? checkWritable(dirname(dir)) : blameFolder(error),
  );
}

export default role({
  options,
  create({ dir, category: categoryOf, columns: mapping }, context): Destination {
    const columns = Object.entries(mapping);
    const headingOf = (field: string) => columns.find(([, value]) => value.text === field)?.[0];
    const folder = new Folder(resolve(context.baseDir, dir), headingOf('sku') as string);
    const readable = PRODUCT_FIELDS.filter((field) => field !== 'images' && headingOf(field));
    let turn: Promise<unknown> = Promise.resolve();

    async function place(edit: Edit, product: Product, payload: object): Promise<void> {
      // A null that the product left out, such as an unknown stock, must not empty its cell.
      const scope = { ...payload, ...Object.fromEntries(PRODUCT_FIELDS.map((field) => [field, product[field]])) };
      const category = toKey(await categoryOf(scope))?.trim();
      if (edit.homesOf(product.sku).length === 0) {
        const lack = lackOf(product, ['name', 'price']);
        if (lack || !category) refuse(lack ?? `${product.sku} is new here, and has no category (${categoryOf.text}).`);
      }
      if (category && Buffer.byteLength(fileOf(category)) > LONGEST_FILE_NAME_BYTES) {
        refuse('The category is too long for the name of a file.');
      }
      const cells = new Map<string, Cell>();
      for (const [heading, valueOf] of columns) {
        const value: unknown = await valueOf(scope);
        if (value !== undefined) cells.set(heading, cellOf(heading, value));
      }
      edit.put(product.sku, category, cells);
    }

    async function write(products: Product[], payloads: object[], call: Call): Promise<Outcome[]> {
      const edit = new Edit(await folder.read(), Object.keys(mapping));
      const outcomes: Outcome[] = [];
      for (const [at, product] of products.entries()) {
        try {
          await place(edit, product, payloads[at] as object);
          outcomes.push(DONE);
        } catch (error) {
          if (!(error instanceof RefloatError)) throw error;
          outcomes.push(invalid(error.message));
        }
      }
      for (const sheet of edit.steps()) {
        call.signal.throwIfAborted();
        await folder.write(sheet);
      }
      return outcomes;
    }

    /** Every use of the folder waits for the one before, whatever the concurrency. */
    function inTurn<T>(work: () => Promise<T>): Promise<T> {
      const result = turn.then(work).catch(blameFolder);
      turn = result.catch(() => {});
      return result;
    }

    const sheets = async () => [...(await inTurn(() => folder.read())).values()].filter((sheet) => sheet !== undefined);
    const productOf = (row: Row) =>
      Object.fromEntries(readable.map((field) => [field, row.get(headingOf(field) as string)]));

    return {
      ...CHANNEL,
      comparedFields: COMPARED_FIELDS.filter(headingOf),
      defaults: { concurrency: 1, timeoutMs: 5 * MINUTE },
      batchSize: 10_000,
      batchBytes: 32_000_000,
      deliverBatch: (jobs, call) =>
        deliverProducts(jobs, (products, payloads) => inTurn(() => write(products, payloads, call))),
      finder: { find: async (sku) => (await sheets()).flatMap(({ rows }) => rows.get(sku) ?? []).map(productOf) },
      reader: {
        windowed: false,
        async *read() {
          for (const { rows } of await sheets()) yield { records: [...rows.values()].map(productOf) };
        },
      },
      checkConnection: () => checkWritable(folder.dir),
    };
  },
});
