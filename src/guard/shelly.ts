import { createHash, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { accepted, authorization, below } from '../io/service-api.ts';
import type { ConnectorContext } from '../core/ports/connector.ts';
import { SECOND } from '../core/units.ts';
import type { Device } from './policy.ts';

const USER = 'admin';
const identity = z.object({ gen: z.number().default(1) });
const relay = z.union([
  z.object({ default_state: z.string() }).transform((settings) => settings.default_state),
  z.object({ initial_state: z.string() }).transform((config) => config.initial_state),
]);

const sha256 = (...parts: string[]) => createHash('sha256').update(parts.join(':')).digest('hex');

/** The second generation and later ask for HTTP Digest with SHA-256. */
function digestLogin(challenge: string, uri: string, password: string): Record<string, string> {
  const field = (name: string) => new RegExp(`\\b${name}="?([^",]*)`).exec(challenge)?.[1] ?? '';
  const realm = field('realm');
  const nonce = field('nonce');
  const nc = '00000001';
  const cnonce = randomUUID();
  const response = sha256(sha256(USER, realm, password), nonce, nc, cnonce, 'auth', sha256('GET', uri));
  const quoted = Object.entries({ username: USER, realm, nonce, uri, cnonce, response }).map(([k, v]) => `${k}="${v}"`);
  return { authorization: `Digest ${quoted.join(', ')}, algorithm=SHA-256, qop=auth, nc=${nc}` };
}

/** What a Shelly relay does when power returns, such as `on`, `off` or `restore_last`. It only reads. */
export async function powerOnDefault(
  { shelly, channel }: Device,
  password: string | undefined,
  { http, clock }: Pick<ConnectorContext, 'http' | 'clock'>,
): Promise<string> {
  const get = (url: URL, headers = {}) => http.request({ url, headers, timeoutMs: 5 * SECOND });
  const { gen } = identity.parse(accepted(await get(below(shelly, 'shelly')), clock).json());
  const url = below(shelly, gen === 1 ? `settings/relay/${channel}` : 'rpc/Switch.GetConfig');
  if (gen > 1) url.searchParams.set('id', String(channel));

  let reply = await get(url);
  if (reply.status === 401 && password) {
    const challenge = reply.headers['www-authenticate'] ?? '';
    const uri = url.pathname + url.search;
    reply = await get(url, gen === 1 ? authorization({ user: USER, password }) : digestLogin(challenge, uri, password));
  }
  const state = relay.safeParse(accepted(reply, clock).json());
  if (!state.success) throw new RefloatError('no_reading', say('guard.noRelay', { channel }));
  return state.data;
}
