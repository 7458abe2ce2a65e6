// Many refresh tokens work only once, and using one twice may end the whole grant. So one process renews at a time,
// under a lease. It notes the renewal in the store before it asks, and stores the answer before anyone uses it.
import { codeOf, RefloatError, textOf } from '../core/errors.ts';
import { because, OutcomeError, reasonOf } from '../core/outcome.ts';
import type { AccessToken, OAuthClient } from '../core/ports/api.ts';
import { mapWords, paragraph, say, type Text } from '../core/sentences/index.ts';
import { HOUR, MINUTE, SECOND } from '../core/units.ts';
import { withLease } from '../engine/upkeep/chores.ts';
import { sleep, systemClock } from '../io/clock.ts';
import {
  askIssuer,
  isRefusal,
  noToken,
  notSent,
  withFields,
  type Issued,
  type IssuerContext,
  type TokenRequest,
} from '../io/oauth/issuer.ts';
import type { Store } from '../store/index.ts';
import { seal, unseal } from './sealing.ts';

interface GrantRecord {
  /** The `Secrets`. Until there are some, the config's refresh token is the one to use. */
  sealed?: string | undefined;
  /** When to renew it even if nothing needs a token. */
  keepAliveAt?: number | undefined;
  /** `running`: a process has asked, and has not stored the answer. `lost`: no answer came. */
  renewal?: 'running' | 'lost' | undefined;
  /** `isEnded`: it is the refresh token that was refused, and not the client. */
  refusal?: { at: number; why: Text; isEnded: boolean } | undefined;
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    grant: GrantRecord;
  }
}

interface Secrets {
  refreshToken: string;
  access?: AccessToken | undefined;
}

interface Stored {
  revision: number;
  record: GrantRecord;
  /** Undefined if there are none, or if they cannot be decrypted. */
  secrets: Secrets | undefined;
}

/** Why a grant gives no tokens, and what a person can do about it. */
export interface Trouble {
  evidence: Text;
  advice: Text;
}

export interface GrantPorts extends IssuerContext {
  /** The store that the config names. */
  store(): Promise<Store>;
  redact(text: string): string;
  /** Aborted when the process closes. A renewal that has asked still stores its answer. */
  closing: AbortSignal;
}

const KEEP_ALIVE_MS = 24 * HOUR;
/** An ended grant is asked about again now and then, since issuers also say so when they have a fault. */
const ENDED_RECHECK_MS = 15 * MINUTE;
/** The standard's word, Zoho's and GitHub's. */
const ENDED = new Set<string | undefined>(['invalid_grant', 'invalid_code', 'bad_refresh_token']);
// These waits are for other processes, so they are in real time whatever clock the engine has.
const RETRY_MS = 100;
/** A process that lost the store while it renewed gets this long to store its answer. */
const LATE_ANSWER_MS = 3 * SECOND;
const LONGEST_SAVE_AT_CLOSE_MS = 20 * SECOND;

/** One person's consent, as the chain of refresh tokens that it leads to. */
export class Grant {
  readonly id: string;
  readonly client: OAuthClient;
  /** The API whose credential it is. Undefined for one that is written inside an `http` block. */
  readonly api: string | undefined;
  readonly #ports: GrantPorts;
  readonly #keys: [string, ...string[]];
  readonly #running = new Set<Promise<unknown>>();

  constructor(id: string, client: OAuthClient, api: string | undefined, ports: GrantPorts) {
    const [key, ...older] = [...(client.storeSecret ?? []), ...(client.clientSecret ? [client.clientSecret] : [])];
    if (key === undefined) {
      throw new RefloatError('no_credentials', 'Without `clientSecret`, `oauth2` needs `storeSecret`.', {
        hint: 'It encrypts the stored tokens. Make one with: openssl rand -hex 32',
      });
    }
    this.id = id;
    this.client = client;
    this.api = api;
    this.#ports = ports;
    this.#keys = [key, ...older];
  }

  /** A `TokenSource`. */
  async accessToken(refused: string | undefined): Promise<AccessToken> {
    const isGood = ({ value, staleAt }: AccessToken) => value !== refused && this.#ports.clock.now() < staleAt;
    try {
      return await this.#renewUnless(({ secrets }) =>
        secrets?.access && isGood(secrets.access) ? secrets.access : undefined,
      );
    } catch (error) {
      if (error instanceof OutcomeError || codeOf(error) === 'not_tried') throw error;
      throw notSent(this.client.tokenUrl, { kind: 'unavailable', ...because(textOf(error)) });
    }
  }

  /** Renews a grant that has been idle, or whose last renewal was cut off: an issuer forgives that only for a while. */
  async keepAlive(signal: AbortSignal): Promise<void> {
    const isDue = ({ keepAliveAt = 0, renewal }: GrantRecord) =>
      renewal !== undefined || keepAliveAt <= this.#ports.clock.now();
    const stored = await this.#read();
    if (!isDue(stored.record) || this.#obstacleIn(stored)) return;
    await this.#renewUnless(({ record, secrets }) => (isDue(record) ? undefined : secrets?.access), signal);
  }

  async trouble(): Promise<Trouble | undefined> {
    return this.#troubleIn(await this.#read());
  }

  /** Puts a new consent in the place of whatever was stored. A refused one changes nothing. */
  async replace(request: TokenRequest, given?: string): Promise<void> {
    if (given) this.#ports.conceal(given);
    const replace = async () => {
      const issued = await askIssuer(this.client, request, this.#ports);
      if (issued.failure) {
        throw new RefloatError(
          'not_connected',
          this.#concealed(noToken(this.client.tokenUrl, reasonOf(issued.failure))),
        );
      }
      const refreshToken = issued.refreshToken ?? given;
      if (!refreshToken) {
        throw new RefloatError('not_connected', say('oauth.noRefreshToken'), {
          hint: say('oauth.noRefreshToken.hint'),
        });
      }
      const data = await this.#renewed(issued, refreshToken);
      await this.#untilStored((store) => store.putRecords('grant', [{ id: this.id, data }]));
    };
    while (!(await this.#alone(replace))) await sleep(systemClock, RETRY_MS, this.#ports.closing);
  }

  /** Resolves once no renewal is under way. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#running);
  }

  async #renewUnless(
    enough: (stored: Stored) => AccessToken | undefined,
    signal = this.#ports.closing,
  ): Promise<AccessToken> {
    const take = (stored: Stored) => {
      const access = enough(stored);
      const obstacle = !access && this.#obstacleIn(stored);
      if (obstacle) throw held(obstacle);
      return access;
    };
    const renew = async () => {
      let stored = await this.#read();
      if (stored.record.renewal === 'running') {
        await sleep(systemClock, LATE_ANSWER_MS, signal);
        stored = await this.#read();
      }
      return take(stored) ?? this.#renew(stored);
    };
    for (;;) {
      const access = take(await this.#read()) ?? (await this.#alone(renew))?.value;
      if (access) return access;
      await sleep(systemClock, RETRY_MS, signal);
    }
  }

  /** Undefined if someone else has the lease. */
  async #alone<T>(work: () => Promise<T>): Promise<{ value: T } | undefined> {
    const store = await this.#ports.store();
    this.#ports.closing.throwIfAborted();
    const running = withLease({ store, clock: this.#ports.clock }, { name: `grant:${this.id}` }, work);
    this.#running.add(running);
    return running.finally(() => this.#running.delete(running));
  }

  /** Undefined if the record has changed since it was read. */
  async #renew({ revision, record, secrets }: Stored): Promise<AccessToken | undefined> {
    const store = await this.#ports.store();
    if (!(await store.swapRecord('grant', this.id, revision, { ...record, renewal: 'running' }))) return undefined;
    const { refreshToken } = secrets as Secrets;
    const fields = { ...this.client.params, grant_type: 'refresh_token', refresh_token: refreshToken };
    const issued = await askIssuer(this.client, withFields(fields), this.#ports);

    const isAnswered = issued.access !== undefined || issued.refreshToken !== undefined;
    const next = isAnswered
      ? await this.#renewed(issued, issued.refreshToken ?? refreshToken)
      : this.#failed(issued, record);
    await this.#untilStored(async (store) => {
      for (;;) {
        const [now] = await store.getRecords('grant', [this.id]);
        // The lease was lost, and whoever took it has newer tokens.
        if (now?.data.sealed !== record.sealed) return;
        if (await store.swapRecord('grant', this.id, now?.revision ?? 0, next)) return;
      }
    });
    if (!issued.failure) return issued.access;
    const trouble = this.#troubleIn({ record: next, secrets });
    throw trouble && isRefusal(issued.failure) ? held(trouble) : notSent(this.client.tokenUrl, issued.failure);
  }

  async #renewed({ access, refreshLifeMs = Infinity }: Issued, refreshToken: string): Promise<GrantRecord> {
    return {
      sealed: await seal({ refreshToken, access } satisfies Secrets, this.#keys[0]),
      keepAliveAt: this.#ports.clock.now() + Math.min(KEEP_ALIVE_MS, Math.ceil(refreshLifeMs / 3)),
    };
  }

  #failed({ failure, code }: Issued & { failure: object }, before: GrantRecord): GrantRecord {
    const wasCutOff = before.renewal !== undefined;
    if (!isRefusal(failure)) return { ...before, renewal: wasCutOff || failure.kind === 'doubt' ? 'lost' : undefined };
    const isEnded = ENDED.has(code);
    const why = paragraph(
      this.#concealed(noToken(this.client.tokenUrl, reasonOf(failure))),
      isEnded && wasCutOff && say('oauth.wasCutOff'),
    );
    const at = this.#ports.clock.now();
    return { sealed: before.sealed, keepAliveAt: at + ENDED_RECHECK_MS, refusal: { at, why, isEnded } };
  }

  /** The answer exists nowhere else, so it is kept through an outage of the store. */
  async #untilStored(save: (store: Store) => Promise<void>): Promise<void> {
    let giveUpAt = Infinity;
    for (;;) {
      try {
        return await save(await this.#ports.store());
      } catch (error) {
        if (this.#ports.closing.aborted) giveUpAt = Math.min(giveUpAt, performance.now() + LONGEST_SAVE_AT_CLOSE_MS);
        if (performance.now() > giveUpAt) throw error;
        await sleep(systemClock, RETRY_MS);
      }
    }
  }

  async #read(): Promise<Stored> {
    const [stored] = await (await this.#ports.store()).getRecords('grant', [this.id]);
    const { revision = 0, data: record = {} } = stored ?? {};
    const { refreshToken } = this.client;
    const first = refreshToken === undefined ? undefined : { refreshToken };
    const secrets = record.sealed === undefined ? first : await unseal<Secrets>(record.sealed, this.#keys);
    const { refreshToken: latest, access }: Partial<Secrets> = secrets ?? {};
    for (const token of [latest, access?.value]) if (token) this.#ports.conceal(token);
    return { revision, record, secrets };
  }

  #troubleIn({ record: { sealed, refusal }, secrets }: Omit<Stored, 'revision'>): Trouble | undefined {
    const { api } = this;
    const connect = api === undefined ? say('oauth.replaceToken') : say('oauth.connect', { api });
    if (!secrets && sealed === undefined) return { evidence: say('oauth.neverConnected'), advice: connect };
    if (!secrets) return { evidence: say('oauth.cannotDecrypt'), advice: paragraph(connect, say('oauth.orOldSecret')) };
    return refusal && { evidence: refusal.why, advice: refusal.isEnded ? connect : say('oauth.checkClient') };
  }

  /** Trouble that asking the issuer now would not end. */
  #obstacleIn(stored: Stored): Trouble | undefined {
    const { refusal } = stored.record;
    const hasJustEnded = refusal?.isEnded && this.#ports.clock.now() < refusal.at + ENDED_RECHECK_MS;
    return !stored.secrets || hasJustEnded ? this.#troubleIn(stored) : undefined;
  }

  #concealed(text: Text): Text {
    return mapWords(text, (words) => this.#ports.redact(words));
  }
}

/** The advice comes first, since a long reason is cut short where it is shown. */
function held({ evidence, advice }: Trouble): OutcomeError {
  return new OutcomeError({ kind: 'unavailable', ...because(paragraph(advice, evidence)), isLasting: true });
}
