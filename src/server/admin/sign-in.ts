import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { VERSION } from '../../io/package.ts';
import type { ServerContext } from '../context.ts';
import { Gatekeeper } from './gatekeeper.ts';
import type { Member, AccessLevel } from './members.ts';
import type { Api } from './routes/common.ts';
import { answers, shape, text } from './shapes/common.ts';
import { SESSION_MS, digest } from './tickets.ts';

declare module 'fastify' {
  interface FastifyRequest {
    member: Member;
  }
  interface FastifyContextConfig {
    /** Unless set, reading takes any token, and everything else an operator's. */
    allows?: 'anyone' | AccessLevel;
  }
}

export interface Session {
  name: string;
  role: AccessLevel;
  version: string;
}

const sessionShape = shape<Session>({ name: text, role: z.enum(['read-only', 'operator']), version: text });

/** Browsers share cookies between a host's ports, so each Refloat names its own. */
const cookieName = ({ headers }: FastifyRequest) => `refloat_${digest(headers.host ?? '').toString('hex', 0, 4)}`;

function sessionOf(request: FastifyRequest): string | undefined {
  return new RegExp(`(?:^|; *)${cookieName(request)}=([^;]+)`).exec(request.headers.cookie ?? '')?.[1];
}

/** With no Path, a browser keeps the cookie to the `/api` that set it, wherever that is mounted. */
function setCookie(request: FastifyRequest, reply: FastifyReply, value: string, lifeMs: number): void {
  const secure = request.headers.origin?.startsWith('https:') ? '; Secure' : '';
  const cookie = `${cookieName(request)}=${value}; Max-Age=${lifeMs / SECOND}; HttpOnly; SameSite=Strict${secure}`;
  reply.header('set-cookie', cookie);
}

const isReading = ({ method }: FastifyRequest) => method === 'GET' || method === 'HEAD';

/** SameSite lets other ports and subdomains through. No other origin can add a header, since CORS is never granted. */
function refuseCrossSite(request: FastifyRequest): void {
  const { 'sec-fetch-site': from = 'none', 'refloat-console': mark } = request.headers;
  if ((from === 'none' || from === 'same-origin') && (isReading(request) || mark)) return;
  throw new RefloatError('cross_site', say('error.crossSite'), {
    hint: say('error.crossSite.hint'),
  });
}

const unauthorized = (message: Text) =>
  new RefloatError('unauthorized', message, {
    hint: say('error.token.hint'),
  });

/** Shuts every route, present or not, that does not say `allows: 'anyone'`. */
export function requireSignIn(api: Api, { engine }: ServerContext, members: Member[]): void {
  const gatekeeper = new Gatekeeper(engine, members);
  const describe = ({ name, role }: Member): Session => ({ name, role, version: VERSION });

  async function identify(request: FastifyRequest): Promise<Member | undefined> {
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token) return gatekeeper.byToken(token);
    const session = sessionOf(request);
    if (!session) return undefined;
    refuseCrossSite(request);
    return gatekeeper.bySession(session);
  }

  api.addHook('onClose', () => gatekeeper.close());
  api.decorateRequest('member');
  api.addHook('onRequest', async (request) => {
    const { allows = isReading(request) ? 'read-only' : 'operator' } = request.routeOptions.config;
    if (allows === 'anyone') return;
    const member = await identify(request);
    if (!member) throw unauthorized(say('error.tokenNeeded'));
    if (allows === 'operator' && member.role !== 'operator')
      throw new RefloatError('read_only', say('error.readOnly', { name: member.name }));
    request.member = member;
  });

  api.post(
    '/api/session',
    {
      config: { allows: 'anyone' },
      bodyLimit: 4096,
      schema: { hide: true, body: z.union([z.object({ token: z.string().trim() }), z.object({ link: z.string() })]) },
    },
    async (request, reply) => {
      refuseCrossSite(request);
      const { body } = request;
      const member = 'token' in body ? gatekeeper.byToken(body.token) : await gatekeeper.byLink(body.link);
      if (!member) throw unauthorized(say('token' in body ? 'error.wrongToken' : 'error.spentLink'));
      setCookie(request, reply, gatekeeper.openSession(member), SESSION_MS);
      return describe(member);
    },
  );

  api.get(
    '/api/session',
    { schema: { tags: ['Overview'], summary: 'Whose token this is', response: answers(sessionShape) } },
    ({ member }) => describe(member),
  );

  api.delete('/api/session', { config: { allows: 'read-only' }, schema: { hide: true } }, async (request, reply) => {
    setCookie(request, reply, '', 0);
    await gatekeeper.closeSession(sessionOf(request) ?? '');
    return {};
  });
}
