import { Logger, makeWorkerUtils, run } from 'graphile-worker';

const logger = new Logger(() => () => {});

export async function open(connectionString) {
  const utils = await makeWorkerUtils({ connectionString, logger });
  await utils.migrate();
  let runner;
  return {
    add: (payload) => utils.addJob('bench', payload, { jobKey: payload.id }),
    addMany: (payloads) =>
      utils.addJobs(payloads.map((payload) => ({ identifier: 'bench', payload, jobKey: payload.id }))),
    async work(handler, { concurrency = 24 }) {
      const worker = {
        connectionString,
        concurrentJobs: concurrency,
        maxPoolSize: 25,
        localQueue: { size: 2000 },
        completeJobBatchDelay: 0,
        failJobBatchDelay: 0,
      };
      runner = await run({
        logger,
        noHandleSignals: true,
        preset: { worker },
        taskList: { bench: async (payload) => void (await handler(payload)) },
      });
    },
    unfinished: async () =>
      (await utils.withPgClient((client) => client.query('select from graphile_worker._private_jobs limit 1')))
        .rowCount,
    // Its plans depend on statistics, which autovacuum would have refreshed in a longer run.
    analyze: () => utils.withPgClient((client) => client.query('analyze')),
    async close() {
      await runner?.stop();
      await utils.release();
    },
  };
}
