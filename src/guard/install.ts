import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { address, USUAL_LISTEN, type Address } from '../core/address.ts';
import { codeOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { parseOptions } from '../core/schema.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { PACKAGE_DIR } from '../io/package.ts';
import { parseSettings } from './options.ts';
import type { GuardConfig, GuardPorts } from './parts.ts';
import { isAddress } from './policy-source.ts';

const SCRIPT = 'refloat-watchdog';
const UNITS = ['refloat-watchdog.service', 'refloat-watchdog.timer', 'refloat_watchdog.slice'];
const POLICY = 'degradation_policy.yml';
const SETTINGS = 'refloat-watchdog.env';

export interface WatchdogFiles {
  files: string[];
  kept: string[];
  /** What to put right before the files are installed. */
  notes: Text[];
}

function valueAt(options: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), options);
}

function textAt(options: unknown, ...path: string[]): string | undefined {
  const value = valueAt(options, ...path);
  return typeof value === 'string' ? value : undefined;
}

function withoutCredentials(given: string | undefined): string | undefined {
  if (!given || !isAddress(given)) return undefined;
  const url = Object.assign(new URL(given), { username: '', password: '' });
  for (const name of ['token', 'access_token', 'auth']) url.searchParams.delete(name);
  return url.href;
}

const isLoopback = (host: string) => /^(127\.|localhost$|::1$)/.test(host);

/** An address as another machine would write it. */
function fromOutside({ host, port }: Address): string {
  const named = host === '0.0.0.0' || host === '::' ? hostname() : host;
  return `${named.includes(':') ? `[${named}]` : named}:${port}`;
}

/** Without a port of its own, the guard answers where `refloat serve` listens. */
function healthAddress({ options, listen }: GuardConfig): Address {
  return parseSettings(options).listen ?? parseOptions(address.prefault(USUAL_LISTEN), listen, ['listen']);
}

/** What the config already says. Tokens are left out, since these files get copied around. */
function knownSettings(config: GuardConfig): Record<string, string | undefined> {
  const { alerts } = config;
  const { policy, services, metrics, ups } = parseSettings(config.options);
  const disks = [valueAt(Object.values(metrics)[0], 'disks')].flat().filter((disk) => typeof disk === 'string');
  const ntfy = withoutCredentials(textAt(alerts, 'ntfy', 'url'))?.replace(/\/+$/, '');
  const topic = textAt(alerts, 'ntfy', 'topic');
  return {
    REFLOAT_POLICY: withoutCredentials(policy),
    REFLOAT_ORCHESTRATOR_URL: `http://${fromOutside(healthAddress(config))}/guard/health`,
    REFLOAT_UPS: ups && `${ups.name}@${fromOutside(ups)}`,
    // A path that is relative, or has a space in it, cannot be said in that list.
    REFLOAT_DISKS: disks.filter((disk) => /^\/[^\s']*$/.test(disk)).join(' '),
    REFLOAT_PROXMOX_NODE: textAt(services, 'proxmox', 'node'),
    REFLOAT_NTFY_URL: ntfy && topic && !ntfy.endsWith(`/${topic}`) ? `${ntfy}/${topic}` : ntfy,
    REFLOAT_MATRIX_URL: withoutCredentials(textAt(alerts, 'matrix', 'url')),
    REFLOAT_MATRIX_ROOM: textAt(alerts, 'matrix', 'room'),
  };
}

/** Where settings that were kept no longer agree with the config. */
function differences(known: Record<string, string | undefined>, kept: string): Text[] {
  const written = parseEnv(kept);
  return Object.entries(known).flatMap(([name, value]) =>
    value && written[name] !== value ? say('guard.settingDiffers', { file: SETTINGS, name, value }) : [],
  );
}

/** Writes the watchdog, its units, its settings and a local policy into `dir`. Settings that are already there are kept. */
export async function writeWatchdog(config: GuardConfig, { baseDir }: GuardPorts, dir: string): Promise<WatchdogFiles> {
  const known = knownSettings(config);
  const shipped = (name: string) => join(PACKAGE_DIR, 'watchdog', name);
  await mkdir(dir, { recursive: true });
  for (const name of [SCRIPT, ...UNITS]) await copyFile(shipped(name), join(dir, name));
  await chmod(join(dir, SCRIPT), 0o755);

  const settings = (await readFile(shipped(SETTINGS), 'utf8')).replace(
    /^#?(REFLOAT_\w+)=.*$/gm,
    (line, name: string) =>
      known[name] ? `${name}='${known[name].replaceAll("'", '%27').replace(/\s/g, ' ')}'` : line,
  );
  const kept: string[] = [];
  await writeFile(join(dir, SETTINGS), settings, { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
    kept.push(SETTINGS);
  });
  const policy = resolve(baseDir, parseSettings(config.options).policy);
  const isLocal = existsSync(policy);
  if (isLocal) await copyFile(policy, join(dir, POLICY));

  const notes = kept.length > 0 ? differences(known, await readFile(join(dir, SETTINGS), 'utf8')) : [];
  const health = healthAddress(config);
  if (isLoopback(health.host)) notes.push(say('guard.listensOnLoopback', { address: fromOutside(health) }));
  return { files: [SCRIPT, ...UNITS, SETTINGS, ...(isLocal ? [POLICY] : [])], kept, notes };
}
