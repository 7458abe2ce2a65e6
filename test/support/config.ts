import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { checkConfig } from '../../src/config/check.ts';
import { scratchDir } from './scratch.ts';

/** A webhook, an API that can be searched and listed, and a relay. */
export const SAMPLE = readFileSync(new URL('../fixtures/refloat.yml', import.meta.url), 'utf8');
const SAMPLE_ENV = 'SHOP_SECRET=b2Zm8hV1kqXw\n';

/** The path of a config in a scratch folder, with other files beside it. */
export function configFile(config: string | Uint8Array | object, files: Record<string, string | Uint8Array> = {}) {
  const dir = scratchDir();
  const text = typeof config === 'string' || config instanceof Uint8Array ? config : stringify(config);
  for (const [name, content] of Object.entries({ 'refloat.yml': text, '.env': SAMPLE_ENV, ...files }))
    writeFileSync(join(dir, name), content);
  return join(dir, 'refloat.yml');
}

/** What `check` says of a config that it refuses, without the folder. */
export async function refusal(config, files?) {
  const path = configFile(config, files);
  const error = await checkConfig(path).then(
    () => Promise.reject(new Error('The config was accepted.')),
    (error) => error,
  );
  if (error.code !== 'invalid_config') throw error;
  return [error.message, error.hint].filter(Boolean).join('\n  ').replaceAll(join(path, '../'), '');
}
