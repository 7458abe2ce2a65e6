import { once } from 'node:events';
import { type IncomingMessage, type Server, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { Address } from '../core/address.ts';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { SECOND } from '../core/units.ts';
import { refuse } from '../engine/intake/receiver.ts';
import { type Admin, createAdmin } from './admin/index.ts';
import { createHooks, sendAnswer } from './hooks.ts';
import { isLoopback } from './loopback.ts';
import type { ServerContext } from './context.ts';

type Addresses = { hooks: Address | undefined; admin: Address | undefined };
type Handle = (request: IncomingMessage, response: ServerResponse) => void;

export interface Listeners {
  addresses: Addresses;
  /** Builds the routes of another site. The returned function switches to them, and waits for the old requests. */
  prepareSwitch(context: ServerContext): Promise<() => Promise<void>>;
  close(): Promise<void>;
}

const PROBE = /^\/(healthz|readyz)(\?|$)/;
const REQUEST_TIMEOUT_MS = 120 * SECOND;
const CLOSE_WITHIN_MS = 5 * SECOND;
// Longer than a proxy keeps an idle connection, so that it never sends on one that is closing.
const KEEP_ALIVE_MS = 125 * SECOND;

/** One context's routes, and how many requests are using them. */
class Routes {
  readonly #context: ServerContext;
  readonly admin: Admin | undefined;
  inFlight = 0;
  readonly hooks: Handle;

  constructor(context: ServerContext, isLocal: boolean, admin: Admin | undefined) {
    this.#context = context;
    this.admin = admin;
    this.hooks = createHooks(context, { isLoopback: isLocal }).node;
  }

  readonly #finished = () => void this.inFlight--;

  take(handle: Handle | undefined, request: IncomingMessage, response: ServerResponse): void {
    this.inFlight++;
    response.on('close', this.#finished);
    const probe = PROBE.exec(request.url ?? '')?.[1];
    if (probe === 'healthz') return sendAnswer(response, { status: 200, body: '{"status":"ok"}' });
    if (probe === 'readyz') return void this.#readiness().then((answer) => sendAnswer(response, answer));
    if (!this.#context.guard?.handle(request, response)) handle?.(request, response);
  }

  /** Ready means that the store answers, whatever the state of the destinations. */
  #readiness() {
    return this.#context.engine.store.now().then(
      () => ({ status: 200, body: '{"status":"ready"}' }),
      () => refuse(503, 'The store does not answer.'),
    );
  }

  async drain(ms: number): Promise<void> {
    for (const until = performance.now() + ms; this.inFlight > 0 && performance.now() < until;) await delay(20);
  }
}

async function listen(address: Address, setting: string, handle: Handle): Promise<Server> {
  const limits = {
    requestTimeout: REQUEST_TIMEOUT_MS,
    headersTimeout: 20 * SECOND,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: 5 * SECOND,
  };
  const server = createServer(limits, handle);
  try {
    await once(server.listen({ ...address, backlog: 4096 }), 'listening');
  } catch (cause) {
    const reason = codeOf(cause) === 'EADDRINUSE' ? 'another program is using it' : messageOf(cause);
    throw new RefloatError('cannot_listen', `Cannot listen on ${address.host}:${address.port}: ${reason}.`, {
      hint: `Stop that program, or set \`${setting}\` to another address.`,
    });
  }
  return server;
}

export async function openListeners(first: ServerContext, wanted: Addresses): Promise<Listeners> {
  const isLocal = wanted.hooks !== undefined && isLoopback(wanted.hooks);
  const routesOf = async (context: ServerContext) =>
    new Routes(context, isLocal, wanted.admin && (await createAdmin(context)));
  let routes = await routesOf(first);
  const servers: Server[] = [];

  async function open(address: Address | undefined, setting: string, handle: Handle): Promise<Address | undefined> {
    if (!address) return undefined;
    const server = await listen(address, setting, handle);
    servers.push(server);
    return { host: address.host, port: (server.address() as AddressInfo).port };
  }

  async function close(): Promise<void> {
    for (const server of servers) server.close();
    await routes.drain(CLOSE_WITHIN_MS);
    for (const server of servers.splice(0)) server.closeAllConnections();
    await routes.admin?.close();
  }

  try {
    const addresses = {
      hooks: await open(wanted.hooks, 'listen', (request, response) => routes.take(routes.hooks, request, response)),
      admin: await open(wanted.admin, 'admin', (request, response) =>
        routes.take(routes.admin?.handle, request, response),
      ),
    };
    const prepareSwitch = async (context: ServerContext) => {
      const next = await routesOf(context);
      return async () => {
        const old = routes;
        routes = next;
        await old.drain(REQUEST_TIMEOUT_MS);
        await old.admin?.close();
      };
    };
    return { addresses, prepareSwitch, close };
  } catch (error) {
    await close();
    throw error;
  }
}
