import { randomBytes } from 'node:crypto';
import { appendFileSync, chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { OptionsError, RefloatError, codeOf } from '../../core/errors.ts';
import { parseOptions, secret } from '../../core/schema.ts';
import type { ServerContext } from '../context.ts';

export const ADMIN = 'admin';
const VARIABLE = 'REFLOAT_ADMIN_TOKEN';
const SHORTEST_TOKEN = 16;

export type AccessLevel = 'read-only' | 'operator';

/** Somebody who may sign in. The history records `name`. */
export interface Member {
  name: string;
  role: AccessLevel;
  token: string;
}

const tokenSchema = secret
  .trim()
  .min(SHORTEST_TOKEN, `A token needs ${SHORTEST_TOKEN} characters or more. Try: openssl rand -hex 24`)
  .regex(/^[!-~]*$/, 'A token travels in a header, so it cannot hold spaces or accents.');

export const accessSchema = z
  .record(
    z.string().trim().min(1).max(100),
    z.strictObject({
      token: tokenSchema,
      role: z.enum(['read-only', 'operator']).default('read-only'),
    }),
  )
  .nullish();

/** What is wrong with an admin token, if anything. */
export const flawOf = (token: string | undefined) => token && tokenSchema.safeParse(token).error?.issues[0]?.message;

/** For an API that other machines may reach. On loopback, a weak token is no reason to stop intake. */
export function requireStrong(token: string | undefined): void {
  const flaw = flawOf(token);
  if (!flaw) return;
  const hint = 'Or remove it from the environment and from .env, and the next start makes one.';
  throw new RefloatError('weak_token', `${VARIABLE}: ${flaw}`, { hint });
}

/** The people named in `access`. */
function namedMembers(access: unknown, adminToken?: string): Member[] {
  const entries = Object.entries(parseOptions(accessSchema, access, ['access']) ?? {});
  const owners = new Map([[adminToken, VARIABLE]]);
  return entries.map(([name, { token, role }]) => {
    const refuse = (message: string) => new OptionsError([{ path: ['access', name], message }]);
    if (name === ADMIN) throw refuse(`This name belongs to ${VARIABLE}. Use the person's own name.`);
    if (owners.has(token)) throw refuse(`${owners.get(token)} has this token too, so nobody could tell who acted.`);
    owners.set(token, name);
    return { name, role, token };
  });
}

/** Gives the admin token, if one is set. It touches no file, so `check` can call it. */
export function checkAccess({ access, environment }: ServerContext): string | undefined {
  const token = environment[VARIABLE]?.trim();
  namedMembers(access, token);
  return token;
}

/** The library does not read `.env` by itself, so the token of an earlier start is looked for here. */
function savedToken(file: string): string {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const saved = parseEnv(text.trimStart())[VARIABLE]?.trim();
  if (saved) return saved;
  const token = randomBytes(24).toString('hex');
  if (existsSync(file)) chmodSync(file, 0o600);
  appendFileSync(file, `${/[^\n]$/.test(text) ? '\n' : ''}${VARIABLE}=${token}\n`, { mode: 0o600 });
  return token;
}

/** A folder that cannot be written must not stop intake, so it only leaves the admin without a token. */
export function adminToken({ engine, environment }: ServerContext): string | undefined {
  const file = join(engine.baseDir, '.env');
  try {
    return environment[VARIABLE]?.trim() || savedToken(file);
  } catch (error) {
    engine.log.warn({ file, code: codeOf(error) }, `No admin token could be saved. Set ${VARIABLE} to use the console`);
    return undefined;
  }
}

export function membersOf(context: ServerContext): Member[] {
  const token = adminToken(context);
  const members = namedMembers(context.access, token);
  if (token) members.push({ name: ADMIN, role: 'operator', token });
  for (const member of members) context.engine.secrets.add(member.token);
  return members;
}
