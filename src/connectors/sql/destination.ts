import { z } from 'zod';
import { OutcomeError } from '../../core/outcome.ts';
import { role } from '../../core/ports/connector.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { count, oneOrMany } from '../../core/schema.ts';
import { databaseOptions } from '../../io/sql/address.ts';
import { Database } from '../../io/sql/database.ts';
import { ownRowsFinder } from './finder.ts';
import { sqlName } from './query.ts';
import { tableReader } from './reader.ts';
import { Table } from './table.ts';
import { cellsOf, upsertRows } from './upsert.ts';

/** Under the smallest packet limit that MySQL servers commonly have. */
const BATCH_BYTES = 2 * 1024 * 1024;

export const destination = role({
  options: z.strictObject({
    ...databaseOptions,
    table: sqlName,
    key: oneOrMany(sqlName),
    columns: oneOrMany(sqlName).optional(),
    time: sqlName.optional(),
    batchSize: count(1, 10_000).default(500),
  }),
  create({ key, columns, ...options }, context): Destination {
    const writing = new Database(options, context, 'write');
    const reading = new Database(options, context);
    const describe = (call: Call) => Table.describe(writing, options.table, key, call);
    const paths = key.map((name) => (/^\w+$/.test(name) ? name : `\`${name}\``));
    let known: Table | undefined;

    async function deliverBatch(jobs: readonly Delivery[], call: Call) {
      let table = known;
      let rows = table && jobs.map((job) => cellsOf(job, table as Table, columns));
      // A column may have been added since the table was described.
      if (!table || !rows || rows.some((row) => 'kind' in row && row.kind === 'misconfigured')) {
        known = table = await describe(call);
        rows = jobs.map((job) => cellsOf(job, table as Table, columns));
      }
      const outcomes = await upsertRows(writing, table, rows, call);
      if (outcomes.some(({ kind }) => kind !== 'done')) known = undefined;
      return outcomes;
    }

    return {
      idempotency: 'upsert',
      batchSize: options.batchSize,
      batchBytes: BATCH_BYTES,
      defaults: { concurrency: writing.dialect === 'sqlite' ? 1 : 4 },
      deliverBatch: (jobs, call) =>
        deliverBatch(jobs, call).catch((error: unknown) => {
          if (error instanceof OutcomeError) return error.outcome;
          throw error;
        }),
      finder: ownRowsFinder(reading, options.table, key),
      reader: tableReader(reading, options.table, options.time),
      recordKey: paths.length === 1 ? paths.join() : `[${paths.join(', ')}]`,
      ...(columns && { comparedFields: columns }),
      async checkConnection(call) {
        const table = await describe(call);
        for (const name of [columns ?? [], options.time ?? []].flat()) table.column(name);
      },
      async close() {
        await Promise.all([writing.close(), reading.close()]);
      },
    };
  },
});
