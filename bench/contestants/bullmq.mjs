import { Queue, Worker, createPostgresBackend } from 'bullmq';

async function analyze(connectionString) {
  const client = new (await import('pg')).default.Client(connectionString);
  await client.connect();
  await client.query('analyze').finally(() => client.end());
}

export async function open(store) {
  const backend = store.startsWith('postgres') ? createPostgresBackend : undefined;
  const connection = backend
    ? { connectionString: store, migrate: true }
    : { host: '127.0.0.1', port: Number(new URL(store).port) };
  const queue = new Queue('bench', { connection }, backend);
  await queue.waitUntilReady();
  let worker;
  return {
    // A job id is how BullMQ deduplicates, for as long as the finished job is kept.
    add: (payload) => queue.add('order', payload, { jobId: payload.id }),
    addMany: (payloads) => queue.addBulk(payloads.map((data) => ({ name: 'order', data, opts: { jobId: data.id } }))),
    async work(handler, { concurrency = 300 }) {
      worker = new Worker('bench', async (job) => void (await handler(job.data)), { connection, concurrency }, backend);
      await worker.waitUntilReady();
    },
    unfinished: () => queue.getJobCountByTypes('waiting', 'active'),
    analyze: backend && (() => analyze(store)),
    async close() {
      await worker?.close(true);
      await queue.close();
    },
  };
}
