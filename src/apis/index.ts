import { OptionsError, RefloatError, codeOf } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import type { Apis } from '../core/ports/api.ts';
import { parseOptions } from '../core/schema.ts';
import { paragraph, say } from '../core/sentences/index.ts';
import { suggest } from '../core/suggest.ts';
import { MINUTE } from '../core/units.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { ConfiguredApi } from './api.ts';
import { type Consent, askConsent } from './consent.ts';
import { Grants, type OpenRealStore } from './grants.ts';
import { apiSchema } from './options.ts';

export type { Consent };

/** The config's `apis`, and every OAuth 2 grant in it. */
export class ConfiguredApis {
  readonly #engine: Engine;
  readonly #grants: Grants;
  readonly #byName = new Map<string, ConfiguredApi>();

  constructor(engine: Engine, openRealStore: OpenRealStore | undefined) {
    this.#engine = engine;
    this.#grants = new Grants(engine, openRealStore);
  }

  /** Throws an OptionsError for a mistake. */
  add(name: string, given: unknown): void {
    const path = ['apis', name];
    const settings = parseOptions(apiSchema, given, path);
    try {
      this.#byName.set(name, new ConfiguredApi(this.#engine, name, settings, this.#grants));
    } catch (error) {
      if (!(error instanceof RefloatError)) throw error;
      throw new OptionsError([{ path: [...path, 'auth'], message: error.message, hint: error.hint }]);
    }
  }

  /** What a connector is given. `scope` is its owner, such as `destination:invoicing`. */
  seenFrom(scope: string): Apis {
    const destination = /^destination:(.*)/.exec(scope)?.[1];
    return {
      named: (name, http) => this.#named(name).usedBy(http, destination),
      grantOf: (client) => {
        const grant = this.#grants.of(client);
        return (refused) => grant.accessToken(refused);
      },
    };
  }

  /** Undefined for an unknown name. */
  urlOf(name: string): string | undefined {
    return this.#byName.get(name)?.url;
  }

  /** The names of those that a destination uses. */
  usedBy(destination: string): string[] {
    return [...this.#byName.values()].filter((api) => api.destinations.has(destination)).map(({ name }) => name);
  }

  /** Begins the consent flow. Once it is finished, the destinations that were held for want of it are tried at once. */
  async connect(name: string): Promise<Consent> {
    const { grant, destinations } = this.#named(name);
    if (!grant) {
      throw new RefloatError('not_connected', say('api.nothingToConnect', { api: name }), {
        hint: say('api.nothingToConnect.hint'),
      });
    }
    const consent = await askConsent(grant);
    const finish = async (answer: string) => {
      const extras = await consent.finish(answer);
      for (const destination of destinations) await this.#engine.store.probeNow(destination);
      for (const flow of this.#engine.flows.keys()) this.#engine.wake(flow);
      return extras;
    };
    return { ...consent, finish };
  }

  chores(): Chore[] {
    return this.#grants.all.map((grant) => ({
      name: `keep-alive:${grant.api ?? grant.id}`,
      everyMs: MINUTE,
      run: (signal) => grant.keepAlive(signal),
    }));
  }

  /** Also for a grant that nothing is waiting on, so that it is mended before the next order. */
  async findings(): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const grant of this.#grants.all) {
      const trouble = await grant.trouble().catch((error: unknown) => {
        if (codeOf(error) !== 'not_tried') throw error;
      });
      if (!trouble) continue;
      const subject = grant.api ?? new URL(grant.client.tokenUrl).host;
      const destinations = this.#byName.get(subject)?.destinations;
      const flows = [...this.#engine.flows.values()].filter(({ destination }) => destinations?.has(destination.name));
      findings.push({
        code: 'api-not-connected',
        severity: 'critical',
        flow: null,
        subject,
        evidence: paragraph(
          say('api.notConnected', { api: subject }),
          flows.length > 0 && say('api.flowsWait', { flows: flows.map(({ name }) => name) }),
          trouble.evidence,
        ),
        advice: trouble.advice,
        needsPerson: true,
      });
    }
    return findings;
  }

  #named(name: string): ConfiguredApi {
    const api = this.#byName.get(name);
    if (api) return api;
    const names = [...this.#byName.keys()];
    const hint = names.length > 0 ? suggest(name, names) : 'Add it under `apis`, at the top level.';
    throw new RefloatError('unknown_api', `There is no API "${name}".`, { hint });
  }
}
