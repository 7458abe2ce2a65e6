import { z } from 'zod';
import {
  DONE,
  type Delivery,
  type DestinationOptions,
  type Job,
  PermanentError,
  type RefloatOptions,
  RetryAfterError,
  failureOfReply,
  role,
} from '../../src/index.ts';
import { type Destination, type Payload, type Shown, TIMEOUT_MS, type Write } from './destination.ts';
import { type FlowOutline, type Settings, canFind, canList, flowsOf } from './settings.ts';
import type { Body, Shop } from './shop.ts';

/** The world as one process reaches it. */
export interface Network {
  shop: Shop;
  destinations: Record<Settings['to'], Destination>;
  /** Makes a call, unless the process has died. It ends when `signal` aborts, though the far side carries on. */
  call<Answer>(signal: AbortSignal, request: () => Promise<Answer> | Answer): Promise<Answer>;
}

const FILTERS = {
  none: undefined,
  processing: 'body.status = "processing"',
  'not pending': 'body.status != "pending"',
};
const SCHEDULES = { daily: {}, hourly: { every: '1h' }, nightly: { cron: '30 2 * * *' } };
const AMOUNTS = {
  none: {},
  total: { amount: 'total' },
  expected: { amount: 'total', expect: { total: 'body.total' } },
};

export const passesFilter = ({ filter }: Settings, { status }: Body) =>
  filter === 'none' || (filter === 'processing' ? status === 'processing' : status !== 'pending');

function flowOf(settings: Settings, { name, kind }: FlowOutline) {
  const { mapping, mode } = settings;
  const repair = settings.repairs === true && settings.reads !== 'neither';
  const total = mapping === 'hundredfold' ? 'body.total * 100' : 'body.total';
  const vat = mapping === 'without VAT' ? '' : ', "vat": body.vat';
  return {
    from: name,
    to: settings.to,
    key: `body.${settings.key}`,
    filter: FILTERS[settings.filter],
    transform: `{ "kind": "${kind}", "order": body.id, "ref": body.ref, "total": ${total}, "version": body.version${vat} }`,
    mode,
    version: mode === 'latest' ? 'body.version' : undefined,
    retry: { attempts: settings.attempts },
    reconcile: { ...SCHEDULES[settings.schedule], ...AMOUNTS[settings.amount], repair },
  };
}

function sourceOf({ arrival, listedBy }: Settings, { kind }: FlowOutline, { shop, call }: Network) {
  const read = ({ from, to, signal }: { from?: Date; to?: Date; signal: AbortSignal }) =>
    call(signal, () => shop.list(kind, listedBy, from, to));
  return {
    webhook: arrival === 'poll' ? undefined : { provider: 'none' },
    list: { read, poll: arrival === 'webhook' ? undefined : '30m' },
  };
}

function requireSuccess(status: number): true {
  if (status === 503) throw new RetryAfterError('30s', 'HTTP 503');
  if (status >= 500) throw new Error(`HTTP ${status}`);
  if (status >= 400) throw new PermanentError(`HTTP ${status}`);
  return true;
}

function destinationOf(settings: Settings, network: Network) {
  const { business, idempotency, through, readLagSeconds } = settings;
  const destination = network.destinations[settings.to];
  const field = settings.key === 'id' ? 'order' : 'ref';
  const find = (key: string, { signal }: { signal: AbortSignal }) =>
    network.call(signal, () => destination.read((record) => String(record[field]) === key));
  const list = ({ from, to, signal }: { from?: Date; to?: Date; signal: AbortSignal }) =>
    network.call(signal, () => destination.read((_, at) => at >= +(from ?? 0) && at <= +(to ?? Infinity)));

  /** Like the `http` connector, it sends the Idempotency-Key only where the config says that it is honoured. */
  const write = (payload: unknown, key: string, signal: AbortSignal, record?: unknown) => {
    const as: Write['as'] = (record as Shown | undefined)?.id ?? (idempotency === 'upsert' ? 'upsert' : 'create');
    const idempotencyKey = idempotency === 'key' ? key : undefined;
    return network.call(signal, () => destination.write({ payload: payload as Payload, as, idempotencyKey }));
  };
  const deliver = async (job: Delivery, { signal }: { signal: AbortSignal }) => {
    const status = await write(job.payload(), job.idempotencyKey, signal, job.found);
    return failureOfReply({ status, headers: {}, body: Buffer.alloc(0) } as never, Date.now()) ?? DONE;
  };
  const plainly = async (payload: Payload, job: Job) =>
    requireSuccess(await write(payload, job.idempotencyKey, job.signal, job.record));
  const inSteps = async (payload: Payload, job: Job) => {
    const lookUp = async () => (await find(job.key, job)).length > 0 || undefined;
    await job.step('invoice', async (step) => requireSuccess(await write(payload, step.idempotencyKey, step.signal)), {
      find: idempotency === 'find' ? lookUp : undefined,
    });
    const email = () => network.call(job.signal, () => destination.email(`${payload.kind} ${payload.order}`));
    await job.step('email', async () => requireSuccess(await email()), { idempotency: 'none' });
  };

  const handler = business === 'invoices with emails' ? inSteps : plainly;
  const ledger = { store: settings.to };
  const options: DestinationOptions = {
    ...(through === 'handler' ? { handler } : { ledger }),
    idempotency,
    key: field,
    find: canFind(settings) ? find : undefined,
    list: canList(settings) ? list : undefined,
    timeout: `${TIMEOUT_MS}ms`,
    concurrency: settings.concurrency,
    rateLimit: settings.rateLimit,
    ...(settings.canUpdate && { update: through === 'handler' ? plainly : { ledger } }),
    ...(readLagSeconds && { readLag: `${readLagSeconds}s` }),
  };
  return {
    options,
    connector: { destination: async () => role({ options: LEDGER_OPTIONS, create: () => ({ deliver }) }) },
  };
}

const LEDGER_OPTIONS = z.object({ store: z.string() });

/** The settings as a program would give them to `createRefloat`. */
export function configOf(settings: Settings, network: Network): RefloatOptions {
  const flows = flowsOf(settings);
  const { options, connector } = destinationOf(settings, network);
  return {
    owner: 'The owner',
    connectors: { ledger: connector },
    sources: Object.fromEntries(flows.map((flow) => [flow.name, sourceOf(settings, flow, network)])),
    destinations: { [settings.to]: options },
    flows: Object.fromEntries(flows.map((flow) => [flow.name, flowOf(settings, flow)])),
  };
}
