import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { parse } from 'yaml';
import { OptionsError, RefloatError } from '../../core/errors.ts';
import type { RefloatOptions } from '../../index.ts';
import { PACKAGE_DIR } from '../../io/package.ts';
import { checkSetup } from '../../library/check.ts';
import { type Environment, readOptionalFile, readEnvironment } from '../env-file.ts';
import { fillIn } from '../environment.ts';
import { type Answers, type GivenAnswers, readAnswers } from './answers.ts';
import { SENDERS, type SenderKind } from './senders.ts';
import { N8N_TOKEN, WORKFLOW_FILE, secretVariable, starterText } from './text.ts';

export interface Credential {
  variable: string;
  /** `kept` was set before. `missing` has still to be copied from the sender. */
  origin: 'generated' | 'given' | 'kept' | 'missing';
  /** Only of one that was generated, since that has to be pasted elsewhere. */
  value?: string;
}

export interface Starter {
  config: string;
  /** Every file that was made or added to. */
  files: string[];
  webhook: { provider: Answers['provider']; url: string; isPublic: boolean; secret: Credential | null };
  n8n: { url: string; workflow: string; token: Credential } | null;
}

/** A config is often kept in git. These hold secrets and customers' data. */
const PRIVATE_FILES = ['.env', 'refloat.db*', 'incidents/', 'reports/', 'backups/'];
const UNKNOWN_SECRET = `whsec_${'A'.repeat(32)}`;

export function refuseToOverwrite(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) return;
  throw new RefloatError('config_exists', `${path} is already there, and was left as it is.`, {
    hint: 'Edit it and run `refloat check`, or name another file with --config.',
  });
}

function generated(variable: string, environment: Environment, isStandard = false): Credential {
  if (environment[variable]?.trim()) return { variable, origin: 'kept' };
  const bytes = randomBytes(24);
  return {
    variable,
    origin: 'generated',
    value: isStandard ? `whsec_${bytes.toString('base64')}` : bytes.toString('hex'),
  };
}

function senderSecret(sender: SenderKind, given: string | undefined, environment: Environment): Credential | null {
  if (sender.secret === 'none') return null;
  const variable = secretVariable(sender);
  const fallback = generated(variable, environment, sender.provider === 'standard');
  if (fallback.origin !== 'kept' && given) return { variable, origin: 'given' };
  if (fallback.origin !== 'kept') return sender.secret === 'theirs' ? { variable, origin: 'missing' } : fallback;
  if (!given || given === environment[variable]) return fallback;
  const message = `${variable} already has another value, in .env or the environment.`;
  throw new OptionsError([{ path: ['secret'], message, hint: 'Change it there, and leave this out.' }]);
}

/** Holds the file against the real rules before anything is written. */
async function tryOut(text: string, environment: Environment, baseDir: string): Promise<void> {
  try {
    const { value, mistakes } = fillIn(parse(text), environment);
    if (mistakes.length > 0) throw new OptionsError(mistakes);
    await checkSetup(value as RefloatOptions, { baseDir, environment });
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    const answerAt = (path: OptionsError['mistakes'][number]['path']) =>
      path[0] === 'sources' ? 'secret' : path[0] === 'flows' ? 'key' : (path[2] ?? path[0] ?? '');
    throw new OptionsError(error.mistakes.map((mistake) => ({ ...mistake, path: [answerAt(mistake.path)] })));
  }
}

function appendLines(file: string, lines: string[], mode?: number): void {
  const lead = /[^\n]$/.test(readOptionalFile(file)) ? '\n' : '';
  appendFileSync(file, `${lead}${lines.join('\n')}\n`, { mode });
}

function addToEnvFile(file: string, variables: [name: string, value: string][]): void {
  const quote = (text: string) => (/^[\w+/=.-]*$/.test(text) ? text : text.includes("'") ? `"${text}"` : `'${text}'`);
  // It may be there with a looser mode.
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
  appendLines(
    file,
    variables.map(([name, text]) => `${name}=${quote(text)}`),
    0o600,
  );
}

/** False if it listed them all already. */
function addToGitIgnore(file: string): boolean {
  const listed = readOptionalFile(file).split(/\r?\n/);
  const missing = PRIVATE_FILES.filter((pattern) => !listed.includes(pattern));
  if (missing.length > 0) appendLines(file, missing);
  return missing.length > 0;
}

/** Writes a first config with its secrets. It replaces nothing, and writes nothing if an answer is wrong. */
export async function writeStarter(path: string, given: GivenAnswers): Promise<Starter> {
  const config = resolve(path);
  const baseDir = dirname(config);
  refuseToOverwrite(config);
  const answers = readAnswers(given);
  const sender: SenderKind = SENDERS[answers.provider];
  const environment = readEnvironment(baseDir);

  const secret = senderSecret(sender, answers.secret, environment);
  const workflow = join(baseDir, WORKFLOW_FILE);
  const n8n = answers.n8n ? { url: answers.n8n, workflow, token: generated(N8N_TOKEN, environment) } : null;
  const variables = [secret, n8n?.token].flatMap((each): [string, string][] =>
    each && each.origin !== 'kept' ? [[each.variable, each.value ?? answers.secret ?? '']] : [],
  );
  const schema = join(PACKAGE_DIR, 'refloat.schema.json');
  const text = starterText(
    answers,
    relative(baseDir, schema).startsWith('..') ? schema : `./${relative(baseDir, schema)}`,
  );
  const filled = Object.fromEntries(variables.map(([name, value]) => [name, value || UNKNOWN_SECRET]));
  await tryOut(text, { ...environment, ...filled }, baseDir);

  const files = [config];
  mkdirSync(baseDir, { recursive: true });
  if (variables.length > 0) {
    files.push(join(baseDir, '.env'));
    addToEnvFile(join(baseDir, '.env'), variables);
  }
  if (n8n && !existsSync(workflow)) {
    files.push(workflow);
    copyFileSync(join(PACKAGE_DIR, 'examples/n8n', WORKFLOW_FILE), workflow, constants.COPYFILE_EXCL);
  }
  if (addToGitIgnore(join(baseDir, '.gitignore'))) files.push(join(baseDir, '.gitignore'));
  writeFileSync(config, text, { flag: 'wx' });

  const url = `${answers.publicUrl ?? 'http://127.0.0.1:8470'}/hooks/${sender.names[0]}`;
  return {
    config,
    files,
    webhook: { provider: answers.provider, url, isPublic: Boolean(answers.publicUrl), secret },
    n8n,
  };
}
