import { openConfig } from '../config/open.ts';
import { readConfig } from '../config/read.ts';
import type { Trial } from '../index.ts';
import type { Envelope } from '../trial/samples.ts';

export interface TryFlowOptions extends Envelope {
  /** The default is `refloat.yml`. */
  config?: string | undefined;
  /** Variables for the config, over those of the process and of `.env`. */
  env?: Record<string, string> | undefined;
  /** By look-up and key, the values that stand in for it. A look-up that is not named here is read for real. */
  lookups?: Record<string, Record<string, unknown>> | undefined;
}

/**
 * What a flow in a config file would send for some payloads, or for the records of a file. The store is not opened.
 *
 * @example
 * const { items } = await tryFlow('invoices', [{ id: 501, total: '19.90' }]);
 * assert.equal(items[0].request.body, '{"order":501,"total":"19.90"}');
 */
export async function tryFlow(flow: string, samples: unknown[] | string, options: TryFlowOptions = {}): Promise<Trial> {
  const { config = 'refloat.yml', env, lookups = {}, ...envelope } = options;
  const app = await openConfig(readConfig(config, undefined, env), { store: ':memory:', log: 'silent' });
  try {
    for (const [name, values] of Object.entries(lookups)) {
      const byKey = new Map(Object.entries(values));
      app.engine.lookups.set(name, { get: (key) => Promise.resolve(byKey.get(key)) });
    }
    return await app.try(flow, {
      ...envelope,
      ...(Array.isArray(samples) ? { payloads: samples } : { file: samples }),
    });
  } finally {
    await app.stop();
  }
}
