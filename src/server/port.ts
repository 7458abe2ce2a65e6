import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { Server as NetServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { Address } from '../core/address.ts';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { SECOND } from '../core/units.ts';
import type { InheritedSocket } from './inherited-sockets.ts';

export type Handle = (request: IncomingMessage, response: ServerResponse) => void;

export const REQUEST_TIMEOUT_MS = 120 * SECOND;
const LIMITS = {
  requestTimeout: REQUEST_TIMEOUT_MS,
  headersTimeout: 20 * SECOND,
  // Longer than a proxy keeps an idle connection, so that it never sends on one that is closing.
  keepAliveTimeout: 125 * SECOND,
  connectionsCheckingInterval: 5 * SECOND,
};
const BACKLOG = 4096;
const LAST_CALL_MS = SECOND;

/** One listening socket. */
export class Port {
  readonly #server = createServer(LIMITS);
  /** Set if the socket outlives this process. */
  identity: string | undefined;

  static async open(address: Address, setting: string): Promise<Port> {
    const port = new Port();
    try {
      await once(port.#server.listen({ ...address, backlog: BACKLOG }), 'listening');
    } catch (cause) {
      const reason = codeOf(cause) === 'EADDRINUSE' ? 'another program is using it' : messageOf(cause);
      throw new RefloatError('cannot_listen', `Cannot listen on ${address.host}:${address.port}: ${reason}.`, {
        hint: `Stop that program, or set \`${setting}\` to another address.`,
      });
    }
    return port;
  }

  static async inherit({ fd, identity }: InheritedSocket): Promise<Port> {
    const port = new Port();
    port.identity = identity;
    const isListening = await once(port.#server.listen({ fd }, BACKLOG), 'listening').catch(() => false);
    if (isListening && port.address.port !== undefined) return port;
    port.#server.close();
    throw new RefloatError('cannot_listen', 'The socket that was handed to Refloat is not a listening TCP socket.', {
      hint: 'In refloat.socket, give ListenStream an address and a port, and leave Accept off.',
    });
  }

  get address(): Address {
    const { address, port } = (this.#server.address() ?? {}) as { address: string; port: number };
    return { host: address, port };
  }

  answerWith(handle: Handle): void {
    this.#server.on('request', handle);
  }

  /** Takes no more connections. Those that it took from a shared socket get a moment to send their request. */
  async stopAccepting(): Promise<void> {
    const server = this.#server;
    if (this.identity !== undefined && server.listening) {
      server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
      // The HTTP server's own `close` would cut a kept connection on which a request is just being sent.
      const closed = new Promise((resolve) => NetServer.prototype.close.call(server, resolve));
      await Promise.race([closed, delay(LAST_CALL_MS, undefined, { ref: false })]);
    }
    server.close();
  }

  cutConnections(): void {
    this.#server.closeAllConnections();
  }
}
