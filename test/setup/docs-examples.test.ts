import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SOURCE } from '../support/cli.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { scratchDir } from '../support/scratch.ts';

const root = join(import.meta.dirname, '../..');
// Inside the checkout, so that the examples find its packages.
const dir = join(root, `.cache/examples-${process.pid}`);

/** What the examples take to be the reader's own code. */
const SURROUNDINGS = `
  const erp = {
    createInvoice: async (_order: { id: number }, _options?: object) => ({ number: 'F-1' }),
    findInvoice: async (_order: number): Promise<{ number: string } | undefined> => undefined,
    invoicesBetween: async (_from?: Date, _to?: Date) => [{ order: 1, total: '10.50' }],
    book: async (_payment: { id: string }, _key: string) => {},
    closeDay: async (_day: string) => {},
    startExport: async (_order: { id: number }) => 'receipt',
    isExported: async (_receipt: string) => true,
  };
  const shop = {
    ordersChanged: async (_from?: Date, _to?: Date, _signal?: AbortSignal) => [{ id: 1, total: '10.50' }],
    markSent: async (_order: number, _invoice: string) => {},
    saveProducts: async (_products: { sku: string }[]) => {},
  };`;

const MISUSES = `
  import { createRefloat, flow } from 'refloat';
  import { z } from 'zod';
  const schema = z.object({ id: z.number(), at: z.string().transform((text) => new Date(text)) });
  const typed = flow({ schema, key: (order) => order.at.trim(), idempotency: 'key', handler: (order) => order.at.getTime() });
  // @ts-expect-error there is no default idempotency
  flow({ key: 'body.id', handler() {} });
  // @ts-expect-error the lease is not a setting
  flow({ key: 'body.id', idempotency: 'key', handler() {}, lockDuration: 5 });
  // @ts-expect-error no such field
  flow({ schema, key: (order) => order.sku, idempotency: 'key', handler() {} });
  const app = await createRefloat({ flows: { typed } });
  await app.add('typed', { id: 1, at: '2027-01-04' });
  // @ts-expect-error wrong payload
  await app.add('typed', { id: '1', at: '2027-01-04' });
  // @ts-expect-error a relay's options have types
  await createRefloat({ relays: { metrics: { to: 'https://metrics.example', whenFull: 'explode' } } });
  await createRefloat({ relays: { metrics: { to: 'https://metrics.example', maxSize: '2GB', token: 'a' } } });
  const own = { idempotency: 'key', handler() {} } as const;
  const list = async () => [{ order: 1 }];
  flow({ schema, ...own, list, recordKey: (invoice) => invoice.order });
  // @ts-expect-error a listed record has no such field
  flow({ schema, ...own, list, recordKey: (invoice) => invoice.ordr });
  flow<{ id: number }>({ ...own, list, recordKey: (invoice) => invoice.order });
  flow({ schema, ...own, list: { http: {} }, recordKey: (invoice: { order: number }) => invoice.order });
  flow({ schema, ...own, reconcile: { amount: { id: 'order' }, compare: ['at', 'at.day', '$string(id)'] } });
  flow({ schema, ...own, transform: '{ "total": 1 }', reconcile: { compare: 'total' } });
  // @ts-expect-error no such field to compare
  flow({ schema, ...own, reconcile: { compare: ['id', 'ta'] } });
  // @ts-expect-error no such field to total
  flow<{ total: string }>({ ...own, reconcile: { amount: 'totl' } });
  const priced = flow({ schema, ...own, lookups: { prices: (order) => order.id }, transform: (_, __, { prices }) => prices });
  // @ts-expect-error the flow has no such look-up
  flow({ schema, ...own, lookups: { prices: 'body.id' }, transform: (_, __, lookups) => lookups.pirces });
  await createRefloat({ flows: { priced, typed }, lookups: { prices: {}, spare: {} } });
  // @ts-expect-error the flow's look-up is not defined
  await createRefloat({ flows: { priced }, lookups: { pirces: {} } });
  // @ts-expect-error a poll needs its period
  await createRefloat({ sources: { shop: { list: { read: list, poll: { overlap: '1m' } } } } });
  // @ts-expect-error no such flow
  await app.add('other', {});`;

const examples = ['README.md', 'docs/library.md'].flatMap((page) =>
  [...readFileSync(join(root, page), 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(([, code], at) => ({
    name: `${page.replace(/\W/g, '-')}-${at + 1}`,
    code: SURROUNDINGS + code,
  })),
);

let postgres;
beforeAll(async () => {
  mkdirSync(dir, { recursive: true });
  postgres = postgresAvailable && (await startPostgres());
});
afterAll(async () => {
  rmSync(dir, { recursive: true });
  if (postgres) await postgres.stop();
});

test('the examples compile, and misuses of the library do not', async () => {
  const files = [...examples, { name: 'misuses', code: MISUSES }].map(({ name, code }) => {
    writeFileSync(join(dir, `${name}.ts`), code);
    return `${name}.ts`;
  });
  const paths = { refloat: [join(root, 'src/index.ts')], 'refloat/testing': [join(root, 'src/testing/index.ts')] };
  const compilerOptions = { noEmit: true, rootDir: root, paths };
  writeFileSync(
    join(dir, 'tsconfig.json'),
    JSON.stringify({ extends: join(root, 'tsconfig.json'), compilerOptions, files, include: [] }),
  );
  const compiled = await promisify(execFile)('npx', ['tsc', '-p', dir]).catch((error) => error);
  expect(examples.length).toBeGreaterThan(5);
  expect({ code: compiled.code ?? 0, said: compiled.stdout }).toEqual({ code: 0, said: '' });
});

test.for(examples)('$name runs and ends by itself', async ({ name, code }, { skip }) => {
  skip(code.includes('DATABASE_URL') && !postgres, 'PostgreSQL is not installed');
  const file = join(dir, `${name}.mts`);
  writeFileSync(
    file,
    code.replace("'refloat'", `'${SOURCE}/index.ts'`).replace("'refloat/testing'", `'${SOURCE}/testing/index.ts'`),
  );
  const { stderr } = await promisify(execFile)(process.execPath, [file], {
    cwd: scratchDir(),
    env: { ...process.env, DATABASE_URL: postgres?.url },
  });
  expect(stderr).toBe('');
});

test('each guarantee names a test that exists', () => {
  const links = [
    ...readFileSync(join(root, 'docs/guarantees.md'), 'utf8').matchAll(/\[([^\]]+)\]\(\.\.\/(test\/[^)]+)\)/g),
  ];
  expect(links.length).toBeGreaterThan(15);
  expect(
    links.filter(([, title, file]) => !readFileSync(join(root, file), 'utf8').includes(title)).map(String),
  ).toEqual([]);
});
