import { RefloatError } from '../../core/errors.ts';
import type { Link } from '../../core/job.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import type { EventScope } from '../../core/payload.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import type { LinkState } from '../../store/ops/links.ts';
import { findRecords } from '../ledger/find.ts';
import { takeTurn } from '../ledger/pace.ts';
import type { Chore, ConfiguredDestination, EarlierFlow, Engine, Flow } from '../model.ts';

export type ReadLink = LinkState & Link & { earlier: Flow };

/** Runs one request to a destination, under a timeout. */
export type Request = (find: (call: Call) => Promise<unknown[]>) => Promise<unknown[]>;

export async function linkOf({ flow, key: rule }: EarlierFlow, scope: EventScope, ownKey: string): Promise<Link> {
  const key = rule ? toKey(await rule(scope)) : ownKey;
  if (!key) throw new RefloatError('expression_failed', say('link.noKey', { flow: flow.name }));
  return { flow: flow.name, key };
}

const gathering = new WeakMap<Flow, { keys: string[]; states: Promise<LinkState[]> }>();

/** Jobs start together, so all that ask in one turn of the event loop share a read. */
async function stateOf({ store }: Engine, flow: Flow, key: string): Promise<LinkState> {
  const batch = gathering.getOrInsertComputed(flow, () => {
    const keys: string[] = [];
    const states = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      gathering.delete(flow);
      return store.linkStates(flow.name, keys);
    });
    return { keys, states };
  });
  const at = batch.keys.push(key) - 1;
  return (await batch.states)[at] as LinkState;
}

/** How the jobs stand that an event's job runs after. */
export function readLinks(engine: Engine, flow: Flow, scope: EventScope, ownKey: string): Promise<ReadLink[]> {
  const read = async (earlier: EarlierFlow) => {
    const link = await linkOf(earlier, scope, ownKey);
    return { ...link, ...(await stateOf(engine, earlier.flow, link.key)), earlier: earlier.flow };
  };
  return Promise.all((flow.after ?? []).map(read));
}

/** Whether a flow's expression reads a link's result, and so cannot do without it. */
export function readsResult({ transform }: Flow, { flow }: Link): boolean {
  if (!transform || transform.code !== undefined) return false;
  return /\bafter\b/.test(transform.text) && transform.text.includes(flow);
}

/** A reply such as `{"ok": true}` is no use to a transform that reads `after.invoices.number`. */
function isOfUse(result: unknown, { transform }: Flow, link: Link): boolean {
  const read = transform?.paths.filter(([root, flow]) => root === 'after' && flow === link.flow) ?? [];
  const has = (value: unknown, field: string | undefined): boolean =>
    field === undefined ||
    (Array.isArray(value) ? value.some((item) => has(item, field)) : isRecord(value) && field in value);
  return result !== undefined && (read.length === 0 || read.some(([, , field]) => has(result, field)));
}

function shaped({ result: shape }: ConfiguredDestination, body: unknown): unknown {
  if (body === undefined || !shape) return body;
  // Like `success` it may start from `body`, and like `key` from the record itself.
  return shape(shape.paths.some(([root]) => root === 'body') ? { body } : body);
}

/** What a finished link left for `flow`, or else its record as the destination has it now. Undefined if neither serves. */
export async function resultOf(engine: Engine, flow: Flow, link: ReadLink, request: Request): Promise<unknown> {
  const { destination } = link.earlier;
  const kept = await shaped(destination, link.result && parseJson(link.result));
  if (isOfUse(kept, flow, link)) return kept;
  if (!destination.finder) return undefined;
  await takeTurn(engine, destination);
  const [record] = (await findRecords(destination, link, request)).records;
  const found = await shaped(destination, record);
  if (record === undefined || isOfUse(found, flow, link)) return found;
  throw new RefloatError('expression_failed', say('link.otherShape', { flow: link.flow, key: link.key }));
}

/** Releases the jobs that no commit has. */
export function waitsChore({ store, flows }: Engine): Chore {
  const links = Object.fromEntries(
    flows.values().map(({ name, after = [] }) => [name, after.map(({ flow }) => flow.name)]),
  );
  let position = 0;
  return {
    name: 'waits',
    everyMs: 5 * SECOND,
    async run() {
      if (await store.hasWaits()) position = await store.sweepWaits(links, position);
    },
  };
}

/** The flows that one runs after, through any number of links, the first of the chain first. */
export function earlierFlows({ after = [] }: Flow): Flow[] {
  return [...new Set(after.flatMap(({ flow }) => [...earlierFlows(flow), flow]))];
}
