import { type OptionPath, OptionsError } from '../core/errors.ts';
import { digestOf } from '../core/key.ts';
import { Secrets } from '../core/secrets.ts';
import { type Environment, readEnvironment } from './env-file.ts';
import { SourceFile } from './source-file.ts';
import { fillIn } from './environment.ts';

export interface Config {
  /** With the environment filled in, and not yet checked. */
  options: Record<string, unknown>;
  /** As the file has them. */
  written: Record<string, unknown>;
  path: string;
  baseDir: string;
  /** Of the file's settings before any secret is filled in. Comments and layout do not change it. */
  hash: string;
  secrets: string[];
  environment: Environment;
  /** Such as `refloat.yml:12`. */
  placeOf: (path: OptionPath) => string;
  /** Gives an OptionsError the file and its lines. Any other error comes back as it is. */
  explain: (error: unknown) => unknown;
}

/** With `sections`, only those top-level settings need their variables to be set. `given` variables come first. */
export function readConfig(path: string, sections?: string[], given?: Environment): Config {
  const file = new SourceFile(path);
  const written = file.values();
  const environment = { ...readEnvironment(file.baseDir), ...given };
  const { value, mistakes, secrets } = fillIn(written, environment);
  const unset = mistakes.filter((mistake) => sections?.includes(String(mistake.path[0])) ?? true);
  if (unset.length > 0) throw file.errorFor(unset);

  function explain(error: unknown): unknown {
    if (!(error instanceof OptionsError)) return error;
    // A message may quote the value that it refuses.
    const hidden = new Secrets();
    hidden.addFrom(value);
    for (const secret of secrets) hidden.add(secret);
    return file.errorFor(error.mistakes.map((each) => ({ ...each, message: hidden.redact(each.message) })));
  }

  return {
    options: value as Config['options'],
    written,
    path: file.path,
    baseDir: file.baseDir,
    hash: digestOf(JSON.stringify(written)).slice(0, 12),
    secrets,
    environment,
    placeOf: (path) => file.placeOf(path),
    explain,
  };
}
