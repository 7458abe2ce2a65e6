import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { HOUR } from '../../core/units.ts';
import { refuse } from '../../engine/intake/receiver.ts';
import { sendAnswer } from '../hooks.ts';
import type { ServerContext } from '../context.ts';
import { ADMIN, membersOf } from './members.ts';
import { writeTicket } from './tickets.ts';

const LINK_MS = HOUR;

export interface Admin {
  /** For `http.createServer`, or `app.use('/refloat', handle)` in Express ahead of any body parser. */
  handle: (request: IncomingMessage, response: ServerResponse) => void;
  close(): Promise<void>;
}

export interface AdminOptions {
  /** The path that it is mounted under, if your server does not take that off the request, as Express does. */
  prefix?: string | undefined;
}

/** The console, `/api` and `/metrics`. Their code is loaded by the first request, so an unused one costs nothing. */
export function createAdmin(context: ServerContext, { prefix = '' }: AdminOptions = {}): Promise<Admin> {
  const members = membersOf(context);
  const mount = prefix.replace(/^\/*/, '/').replace(/\/+$/, '');
  let loading: Promise<FastifyInstance> | undefined;

  return Promise.resolve({
    handle(request, response) {
      const { url = '' } = request;
      if (mount && url.startsWith(mount))
        Object.assign(request, { originalUrl: url, url: url.slice(mount.length).replace(/^\/?/, '/') });
      loading ??= import('./server.ts').then(({ createServer }) => createServer(context, members));
      loading.then(
        (server) => server.routing(request, response),
        (error: unknown) => {
          loading = undefined;
          context.engine.log.error({ reason: messageOf(error) }, 'The console could not be loaded');
          sendAnswer(response, refuse(500, 'The console could not be loaded. The log says why.'));
        },
      );
    },
    close: async () => (await loading?.catch(() => undefined))?.close(),
  });
}

/** An address that opens the console at `consoleUrl` already signed in. It works once, within an hour. */
export function signInLink(context: ServerContext, consoleUrl: string, name = ADMIN): string {
  const member = membersOf(context).find((each) => each.name === name);
  if (!member) throw new RefloatError('unknown_member', `There is no token for "${name}".`);
  // A browser does not send the fragment, so no proxy logs it.
  const ticket = writeTicket(member, 'link', context.engine.clock.now() + LINK_MS);
  return `${consoleUrl.replace(/\/+$/, '')}/#/sign-in?link=${ticket}`;
}
