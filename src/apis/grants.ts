import { RefloatError } from '../core/errors.ts';
import { digestOf } from '../core/key.ts';
import type { OAuthClient } from '../core/ports/api.ts';
import { say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import { createHttpClient } from '../io/http.ts';
import type { Store } from '../store/index.ts';
import { Grant } from './grant.ts';

const ISSUER_TIMEOUT_MS = 30 * SECOND;

/** Opens the config's own store, where the engine runs on a stand-in for it. Undefined if there is none yet. */
export type OpenRealStore = () => Promise<Store | undefined>;

/**
 * The first refresh token names its whole chain. So whatever is given that token shares its successors, a renamed API
 * keeps them, and another token in the config starts afresh.
 */
function idOf({ clientId, refreshToken, tokenUrl }: OAuthClient, api: string | undefined): string {
  return digestOf(JSON.stringify([clientId, refreshToken ?? [api, new URL(tokenUrl).origin]]));
}

/** The grants of one config. */
export class Grants {
  readonly #engine: Engine;
  readonly #openRealStore: OpenRealStore | undefined;
  readonly #byId = new Map<string, Grant>();
  // Not the engine's, which would cut a renewal off when it closes.
  readonly #http = createHttpClient();
  readonly #closing = new AbortController();
  #realStore: Promise<Store | undefined> | undefined;

  constructor(engine: Engine, openRealStore: OpenRealStore | undefined) {
    this.#engine = engine;
    this.#openRealStore = openRealStore;
    engine.onClose(() => this.#close());
  }

  get all(): Grant[] {
    return [...this.#byId.values()];
  }

  of(client: OAuthClient, api?: string): Grant {
    if (api === undefined && client.refreshToken === undefined) {
      throw new RefloatError(
        'no_credentials',
        '`authorizeUrl` is for one of the `apis`, which `refloat connect` can name.',
        {
          hint: 'Move this `auth` there, and write `api: NAME` here.',
        },
      );
    }
    const { clock, secrets } = this.#engine;
    const create = (id: string) =>
      new Grant(id, client, api, {
        http: this.#http,
        clock,
        timeoutMs: ISSUER_TIMEOUT_MS,
        conceal: (secret) => secrets.add(secret, `grant:${id}`),
        redact: secrets.redact,
        store: () => this.#store(),
        closing: this.#closing.signal,
      });
    return this.#byId.getOrInsertComputed(idOf(client, api), create);
  }

  async #store(): Promise<Store> {
    if (!this.#openRealStore) return this.#engine.store;
    const store = await (this.#realStore ??= this.#openRealStore());
    if (store) return store;
    throw new RefloatError('not_tried', say('oauth.notTried'));
  }

  async #close(): Promise<void> {
    this.#closing.abort(new Error('Refloat is stopping.'));
    await Promise.all(this.all.map((grant) => grant.settled()));
    await Promise.all([this.#http.close(), (await this.#realStore)?.close()]);
  }
}
