import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { Address } from '../core/address.ts';
import { RefloatError } from '../core/errors.ts';
import { SECOND } from '../core/units.ts';
import { refuse } from '../engine/intake/receiver.ts';
import { type Admin, createAdmin } from './admin/index.ts';
import { createHooks, sendAnswer } from './hooks.ts';
import { hasInheritedSockets, takeInheritedSockets } from './inherited-sockets.ts';
import { isLoopback } from './loopback.ts';
import type { ServerContext } from './context.ts';
import { Port, REQUEST_TIMEOUT_MS, type Handle } from './port.ts';

type Addresses = { hooks: Address | undefined; admin: Address | undefined };

export interface Listeners {
  addresses: Addresses;
  /** Builds the routes of another site. The returned function switches to them, and waits for the old requests. */
  prepareSwitch(context: ServerContext): Promise<() => Promise<void>>;
  close(): Promise<void>;
}

const SETTINGS = [
  ['hooks', 'listen'],
  ['admin', 'admin'],
] as const;
const PROBE = /^\/(healthz|readyz)(\?|$)/;
const CLOSE_WITHIN_MS = 5 * SECOND;

/** One context's routes, and how many requests are using them. */
class Routes {
  readonly #context: ServerContext;
  readonly admin: Admin | undefined;
  inFlight = 0;
  readonly hooks: Handle;

  constructor(context: ServerContext, listener: { isLoopback: boolean }, admin: Admin | undefined) {
    this.#context = context;
    this.admin = admin;
    this.hooks = createHooks(context, listener).node;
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

/** An inherited socket is for the console if it has the port of `admin`, and otherwise stands in for `listen`. */
function roleOf({ address }: Port, wanted: Addresses): keyof Addresses {
  const role = address.port === wanted.admin?.port ? 'admin' : 'hooks';
  const own = wanted[role];
  if (own && (role === 'hooks' || !isLoopback(own) || isLoopback(address))) return role;
  const where = `${address.host}:${address.port}`;
  throw new RefloatError(
    'cannot_listen',
    `The socket at ${where} that was handed to Refloat does not fit its config.`,
    {
      hint: own ? 'Give it the address that `admin` has.' : 'A process with `--role worker` takes no webhooks.',
    },
  );
}

/** Throws what `openListeners` would about an address. It answers nobody. */
export async function tryAddresses(wanted: Addresses): Promise<void> {
  if (hasInheritedSockets()) return;
  const ports: Port[] = [];
  try {
    for (const [role, setting] of SETTINGS) if (wanted[role]) ports.push(await Port.open(wanted[role], setting));
  } finally {
    for (const port of ports) {
      await port.stopAccepting();
      port.cutConnections();
    }
  }
}

export async function openListeners(first: ServerContext, wanted: Addresses): Promise<Listeners> {
  const listener = { isLoopback: true };
  const routesOf = async (context: ServerContext) =>
    new Routes(context, listener, wanted.admin && (await createAdmin(context)));
  let routes = await routesOf(first);
  const ports: Port[] = [];
  const addresses: Addresses = { hooks: undefined, admin: undefined };
  let socket: string | undefined;

  /** Its handler is in place before the event loop can accept a connection. */
  function use(port: Port, role: keyof Addresses, address = port.address): void {
    addresses[role] ??= address;
    if (role === 'admin')
      return port.answerWith((request, response) => routes.take(routes.admin?.handle, request, response));
    listener.isLoopback &&= isLoopback(address);
    socket ??= port.identity;
    port.answerWith((request, response) => routes.take(routes.hooks, request, response));
  }

  /** Two processes that had the same socket left no gap between them. */
  const tellOfSocket = ({ engine }: ServerContext) => socket && engine.reporters.set('socket', () => socket);

  async function close(): Promise<void> {
    await Promise.all(ports.map((port) => port.stopAccepting()));
    await routes.drain(CLOSE_WITHIN_MS);
    for (const port of ports.splice(0)) port.cutConnections();
    await routes.admin?.close();
  }

  async function prepareSwitch(context: ServerContext) {
    const next = await routesOf(context);
    tellOfSocket(context);
    return async () => {
      const old = routes;
      routes = next;
      await old.drain(REQUEST_TIMEOUT_MS);
      await old.admin?.close();
    };
  }

  try {
    for (const inherited of takeInheritedSockets()) {
      const port = await Port.inherit(inherited);
      ports.push(port);
      use(port, roleOf(port, wanted));
    }
    for (const [role, setting] of SETTINGS) {
      const address = wanted[role];
      if (!address || addresses[role]) continue;
      const port = await Port.open(address, setting);
      ports.push(port);
      use(port, role, { host: address.host, port: port.address.port });
    }
    tellOfSocket(first);
    return { addresses, prepareSwitch, close };
  } catch (error) {
    await close();
    throw error;
  }
}
