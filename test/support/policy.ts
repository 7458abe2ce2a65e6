export const NOW = 1_800_000_000_000;

/** A flow's policy as the defaults give it. */
export const policyOf = (destination = {}, flow = {}) => ({
  name: 'invoices',
  mode: 'once',
  debounceMs: 0,
  retry: { attempts: 5, backoffMs: null },
  ...flow,
  destination: {
    name: 'books',
    address: 'books',
    idempotency: 'key',
    canFind: false,
    canRead: false,
    canUpdate: false,
    readLagMs: 30_000,
    keyLifetimeMs: 86_400_000,
    timeoutMs: 30_000,
    concurrency: 10,
    batchSize: 1,
    rate: null,
    holdMs: 259_200_000,
    deadlineMs: 3_600_000,
    pollEveryMs: null,
    skipsUnchanged: false,
    ...destination,
  },
});

export const FINDS = { idempotency: 'find', canFind: true, canRead: true };
