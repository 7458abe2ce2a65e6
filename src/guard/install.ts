import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { PACKAGE_DIR } from '../io/package.ts';
import { parseSettings } from './options.ts';
import type { GuardConfig, GuardPorts } from './parts.ts';
import { isAddress } from './policy-source.ts';

const SCRIPT = 'refloat-watchdog';
const UNITS = ['refloat-watchdog.service', 'refloat-watchdog.timer', 'refloat_watchdog.slice'];
const POLICY = 'degradation_policy.yml';
const SETTINGS = 'refloat-watchdog.env';

function textAt(options: unknown, ...path: string[]): string | undefined {
  const value = path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), options);
  return typeof value === 'string' ? value : undefined;
}

function withoutCredentials(address: string | undefined): string | undefined {
  if (!address || !isAddress(address)) return undefined;
  const url = Object.assign(new URL(address), { username: '', password: '' });
  for (const name of ['token', 'access_token', 'auth']) url.searchParams.delete(name);
  return url.href;
}

/** What the config already says. Tokens are left out, since these files get copied around. */
function knownSettings({ options, alerts }: GuardConfig): Record<string, string | undefined> {
  const { policy, services } = parseSettings(options);
  const ntfy = withoutCredentials(textAt(alerts, 'ntfy', 'url'))?.replace(/\/+$/, '');
  const topic = textAt(alerts, 'ntfy', 'topic');
  return {
    REFLOAT_POLICY: withoutCredentials(policy),
    REFLOAT_PROXMOX_NODE: textAt(services, 'proxmox', 'node'),
    REFLOAT_NTFY_URL: ntfy && topic && !ntfy.endsWith(`/${topic}`) ? `${ntfy}/${topic}` : ntfy,
    REFLOAT_MATRIX_URL: withoutCredentials(textAt(alerts, 'matrix', 'url')),
    REFLOAT_MATRIX_ROOM: textAt(alerts, 'matrix', 'room'),
  };
}

/** Writes the watchdog, its units, its settings and a local policy into `dir`. Settings that are already there are kept. */
export async function writeWatchdog(
  config: GuardConfig,
  { baseDir }: GuardPorts,
  dir: string,
): Promise<{ files: string[]; kept: string[] }> {
  const known = knownSettings(config);
  const shipped = (name: string) => join(PACKAGE_DIR, 'watchdog', name);
  await mkdir(dir, { recursive: true });
  for (const name of [SCRIPT, ...UNITS]) await copyFile(shipped(name), join(dir, name));
  await chmod(join(dir, SCRIPT), 0o755);

  const settings = (await readFile(shipped(SETTINGS), 'utf8')).replace(
    /^#?(REFLOAT_\w+)=.*$/gm,
    (line, name: string) =>
      known[name] ? `${name}='${known[name].replace(/['\s]/g, (char) => (char === "'" ? '%27' : '%20'))}'` : line,
  );
  const kept: string[] = [];
  await writeFile(join(dir, SETTINGS), settings, { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
    kept.push(SETTINGS);
  });
  const policy = resolve(baseDir, parseSettings(config.options).policy);
  const isLocal = existsSync(policy);
  if (isLocal) await copyFile(policy, join(dir, POLICY));
  return { files: [SCRIPT, ...UNITS, SETTINGS, ...(isLocal ? [POLICY] : [])], kept };
}
