import type { z } from 'zod';
import type { Api } from '../core/ports/api.ts';
import type { Engine } from '../engine/model.ts';
import { type Credentials, credentialsOf, refreshingClient } from '../io/http-auth.ts';
import type { Grant } from './grant.ts';
import type { Grants } from './grants.ts';
import type { apiSchema } from './options.ts';
import { SharedLimit } from './shared-limit.ts';

/** One entry of `apis`. */
export class ConfiguredApi {
  readonly name: string;
  readonly grant: Grant | undefined;
  /** The destinations that send to it or read from it. */
  readonly destinations = new Set<string>();
  readonly #settings: z.output<typeof apiSchema>;
  readonly #credentials: Credentials;
  readonly #limit: SharedLimit | undefined;

  constructor(engine: Engine, name: string, settings: z.output<typeof apiSchema>, grants: Grants) {
    const { url, auth, rateLimit } = settings;
    const context = engine.contextFor(`api:${name}`);
    const client = auth?.oauth2 && refreshingClient(auth.oauth2);
    const grant = client && grants.of(client, name);
    const apis = grant && context.apis && { ...context.apis, grantOf: () => grant.accessToken.bind(grant) };
    this.name = name;
    this.grant = grant;
    this.#settings = settings;
    this.#credentials = credentialsOf(auth, new URL(url), { ...context, apis });
    this.#limit = rateLimit && new SharedLimit(engine, name, rateLimit);
  }

  get url(): string {
    return this.#settings.url;
  }

  /** For one source, destination or look-up, which sends through its own client. */
  usedBy(http: Api['http'], destination: string | undefined): Api {
    const { url, headers, rateLimit: rate, escape } = this.#settings;
    const { tokens, check } = this.#credentials;
    const limit = this.#limit;
    if (destination !== undefined) this.destinations.add(destination);

    const request: Api['http']['request'] = async (wanted, call) => {
      const takeTurn = limit && (() => limit.takeTurn(destination, call));
      if (!tokens) await takeTurn?.();
      const reply = await (tokens ? tokens.request(http, wanted, call, takeTurn) : http.request(wanted, call));
      if (reply.status === 429) await limit?.heed(reply);
      return reply;
    };
    return { url, headers: { ...headers, ...this.#credentials.headers }, http: { request }, rate, escape, check };
  }
}
