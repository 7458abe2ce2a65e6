import type { Idempotency } from '../../src/index.ts';
import type { Random } from './random.ts';
import type { Kind } from './shop.ts';

export interface FlowOutline {
  /** Also its source's name. */
  name: string;
  kind: Kind;
}

const INVOICES = { name: 'invoices', kind: 'invoice' } as const;
const STOCK = { name: 'stock', kind: 'stock' } as const;

/** All the flows of a business go to one destination. */
const BUSINESSES = {
  invoices: [INVOICES],
  'invoices and refunds': [INVOICES, { name: 'refunds', kind: 'refund' }],
  'invoices with emails': [INVOICES],
  stock: [STOCK],
  'stock from two sources': [STOCK, { name: 'warehouse', kind: 'stock' }],
} satisfies Record<string, [FlowOutline, ...FlowOutline[]]>;

type Business = keyof typeof BUSINESSES;

/** The config, in short. Each value is true of the world, except that `mapping` can be wrong. */
export interface Settings {
  business: Business;
  arrival: 'webhook' | 'poll' | 'both';
  listedBy: 'createdAt' | 'updatedAt';
  key: 'id' | 'ref';
  filter: 'none' | 'processing' | 'not pending';
  mapping: 'right' | 'hundredfold' | 'without VAT';
  mode: 'once' | 'latest';
  attempts: number;
  schedule: 'daily' | 'hourly' | 'nightly';
  amount: 'total' | 'expected' | 'none';
  to: 'books' | 'newBooks';
  through: 'connector' | 'handler';
  idempotency: Idempotency;
  reads: 'find' | 'list' | 'both' | 'neither';
  canUpdate: boolean;
  readLagSeconds: number | undefined;
  concurrency: number;
  rateLimit: '2/s' | undefined;
  /** Where the destination can be read. It holds for the whole story. */
  repairs?: boolean;
}

type Choices = { [Name in Exclude<keyof Settings, 'business' | 'repairs'>]: [Settings[Name], ...Settings[Name][]] };

/** A value that stands twice is twice as likely. */
function choicesFor(business: Business): Choices {
  const choices: Choices = {
    arrival: ['webhook', 'webhook', 'webhook', 'poll', 'both'],
    listedBy: ['createdAt', 'updatedAt'],
    key: ['id', 'ref'],
    filter: ['none', 'processing', 'not pending'],
    mapping: ['right', 'right', 'right', 'right', 'hundredfold', 'without VAT'],
    mode: ['once'],
    attempts: [1, 2, 5],
    schedule: ['daily', 'hourly', 'nightly'],
    amount: ['total', 'expected', 'none'],
    to: ['books', 'newBooks'],
    through: ['connector', 'connector', 'handler'],
    idempotency: ['key', 'key', 'find', 'find', 'upsert', 'none'],
    reads: ['find', 'list', 'both', 'both', 'neither'],
    canUpdate: [true, false],
    readLagSeconds: [undefined, undefined, 20],
    concurrency: [1, 16],
    rateLimit: [undefined, undefined, undefined, '2/s'],
  };
  if (business === 'invoices') return { ...choices, mode: ['once', 'once', 'once', 'once', 'once', 'latest'] };
  // An upsert keeps one record for a key, so it cannot hold an invoice and a refund of one number.
  if (business === 'invoices and refunds') return { ...choices, idempotency: ['key', 'key', 'find', 'find', 'none'] };
  if (business === 'invoices with emails')
    return { ...choices, to: ['books'], through: ['handler'], idempotency: ['key', 'find'] };
  return { ...choices, filter: ['none'], mode: ['latest'], idempotency: ['upsert'], canUpdate: [false] };
}

export const flowsOf = ({ business }: Settings): [FlowOutline, ...FlowOutline[]] => BUSINESSES[business];
export const canFind = ({ reads }: Settings) => reads === 'find' || reads === 'both';
export const canList = ({ reads }: Settings) => reads === 'list' || reads === 'both';

function isAllowed(settings: Settings): boolean {
  const { mode, idempotency, canUpdate, reads } = settings;
  if (mode === 'latest' && (idempotency !== 'upsert' || canUpdate)) return false;
  return (idempotency !== 'find' || canFind(settings)) && !(canUpdate && reads === 'neither');
}

export function firstSettings(random: Random): Settings {
  const business = random.pick(['invoices', 'invoices', 'invoices', ...(Object.keys(BUSINESSES) as Business[])]);
  for (;;) {
    const chosen = Object.entries(choicesFor(business)).map(([name, values]) => [name, random.pick<unknown>(values)]);
    const settings = { business, ...Object.fromEntries(chosen) } as Settings;
    if (isAllowed(settings)) return settings;
  }
}

/** One setting, with another value than it has. */
export function someChange(settings: Settings, random: Random): Partial<Settings> {
  const choices = Object.entries(choicesFor(settings.business));
  const often = choices.filter(([name]) => ['key', 'mapping', 'idempotency', 'filter'].includes(name));
  for (;;) {
    const [name, values] = random.pick([...choices, ...often]) as [keyof Settings, unknown[]];
    const change = { [name]: random.pick(values) };
    if (change[name] !== settings[name] && isAllowed({ ...settings, ...change })) return change;
  }
}

export const describe = (settings: Partial<Settings>) =>
  Object.entries(settings)
    .map(([name, value]) => `${name}: ${value ?? 'default'}`)
    .join(', ');
