import { z } from 'zod';
import { OptionsError, RefloatError } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import type { DestinationPolicy } from '../core/policy.ts';
import { parseOptions } from '../core/schema.ts';
import type { Chore, Engine, Flow } from '../engine/model.ts';
import type { Receiver } from '../engine/intake/receiver.ts';
import { RELAY_PREFIX, outlineOf, statusOf } from '../engine/status.ts';
import type { Store } from '../store/index.ts';
import { TIMEOUTS_IN_A_TRY } from './blockage.ts';
import { type Approach, RelayReceiver } from './receiver.ts';
import { findingsOf, type Observed } from './findings.ts';
import { Forwarder } from './forward.ts';
import { type Relay, mergeOf, relayOptions } from './options.ts';
import { sizingAdvice } from './sizing.ts';
import { readLately, relayStatusOf, yieldingBytes, type RelayStatus } from './status.ts';

export interface Relays {
  chores: Chore[];
  /** The receiver for a request to `/relay/NAME/path`, or undefined if there is no such relay. */
  receiverFor(name: string, request: Approach): Receiver | undefined;
  /** Each relay's backlog, its age, and how long an outage still fits. */
  status: () => Promise<Record<string, RelayStatus>>;
  /** For the doctor. */
  findings: () => Promise<Finding[]>;
  /** For `check`, whose engine is on an empty store, and which passes the real one. */
  advice: (store?: Store) => Promise<Finding[]>;
}

function forwarderOf(engine: Engine, relay: Relay): Forwarder {
  try {
    return new Forwarder(engine, relay);
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    throw new OptionsError([{ path: ['relays', relay.name, 'auth'], message: error.message, hint: error.hint }]);
  }
}

function flowOf(engine: Engine, relay: Relay): Flow {
  const name = relay.flow;
  const forwarder = forwarderOf(engine, relay);
  const destination: DestinationPolicy = {
    name,
    idempotency: 'upsert',
    address: name,
    canFind: false,
    canRead: false,
    canUpdate: false,
    readLagMs: 0,
    keyLifetimeMs: 0,
    timeoutMs: TIMEOUTS_IN_A_TRY * relay.timeout,
    // Back ends refuse a series out of order, and a request that overtook a failed one would cause that.
    concurrency: 1,
    batchSize: forwarder.batchSize,
    batchBytes: forwarder.batchBytes,
    rate: relay.rateLimit ?? null,
    holdMs: Number.MAX_SAFE_INTEGER,
    deadlineMs: 0,
    pollEveryMs: null,
    skipsUnchanged: false,
  };
  return {
    name,
    policy: { name, mode: 'stream', debounceMs: 0, retry: { attempts: 1, backoffMs: null }, destination },
    destination: { name, policy: destination, connector: forwarder },
    owner: relay.owner ?? engine.owner,
  };
}

/** Adds each relay to `engine.flows`. */
export function createRelays(engine: Engine, options: Record<string, unknown>): Promise<Relays> {
  const relays = Object.entries(parseOptions(z.record(z.string(), relayOptions), options, ['relays'])).map(
    ([name, given]): Relay => ({ ...given, name, flow: RELAY_PREFIX + name, merge: mergeOf(given) }),
  );
  for (const relay of relays) engine.flows.set(relay.flow, flowOf(engine, relay));
  const receivers = new Map(relays.map((relay) => [relay.name, new RelayReceiver(engine, relay)]));

  async function observe(store: Store): Promise<Observed[]> {
    // A relay that has left the config may still have a backlog.
    const hasAny = relays.length > 0 || Object.keys(await store.totals()).some((name) => name.startsWith(RELAY_PREFIX));
    if (!hasAny) return [];
    const snapshot = await store.snapshot();
    const lately = await readLately(store, snapshot);
    const counts = statusOf(snapshot, outlineOf(engine)).relays;
    return Object.entries(await relayStatusOf(store, snapshot, counts, options, lately)).map(([name, status]) => ({
      name,
      status,
      lately: lately(RELAY_PREFIX + name).counts,
      totals: snapshot.totals[RELAY_PREFIX + name] ?? {},
      yieldingBytes: yieldingBytes(options[name], snapshot.totals[RELAY_PREFIX + name] ?? {}),
      now: snapshot.now,
    }));
  }

  async function adviceFor(store: Store, all: Observed[]): Promise<Finding[]> {
    const advice = all.flatMap(({ name, status }) =>
      relays.filter((relay) => relay.name === name).map((relay) => sizingAdvice(store, relay, status)),
    );
    return (await Promise.all(advice)).flat();
  }

  async function findings(): Promise<Finding[]> {
    const all = await observe(engine.store);
    // The rest of the advice is about what may never happen.
    const tooSmall = (await adviceFor(engine.store, all)).filter(({ code }) => code === 'relay-too-small');
    return [...all.flatMap(findingsOf), ...tooSmall];
  }

  return Promise.resolve({
    chores: [],
    receiverFor: (name, request) => receivers.get(name)?.receiverFor(request),
    status: async () => Object.fromEntries((await observe(engine.store)).map(({ name, status }) => [name, status])),
    findings,
    advice: async (store = engine.store) => adviceFor(store, await observe(store)),
  });
}
