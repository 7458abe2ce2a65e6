import { join } from 'node:path';
import { type Advice, warning } from '../library/check-advice.ts';
import { parseEnvFile, readOptionalFile } from './env-file.ts';
import { mapTexts, variablesIn } from './environment.ts';
import type { Config } from './read.ts';

/** A secret that is changed in `.env` has no effect while a shell or a unit still exports the old one. */
export function overriddenVariables({ written, baseDir, environment }: Config): Advice[] {
  const inFile = new Map(Object.entries(parseEnvFile(readOptionalFile(join(baseDir, '.env')))));
  const found: Advice[] = [];
  mapTexts(written, (text, path) => {
    for (const name of variablesIn(text)) {
      const own = inFile.get(name)?.trim();
      if (!own || own === environment[name]?.trim()) continue;
      const evidence = `${name} has one value in .env and another in the environment, which is the one in use.`;
      found.push(
        warning(
          'variable-overridden',
          path,
          evidence,
          'Remove the one that is out of date. A change to the environment needs a restart.',
        ),
      );
    }
    return text;
  });
  return found;
}
