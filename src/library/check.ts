import type { Finding } from '../core/finding.ts';
import { parseOptions } from '../core/schema.ts';
import { type Worded, worded } from '../core/sentences/index.ts';
import { checkCommit } from '../doctor/commit.ts';
import type { Connection } from '../doctor/index.ts';
import { RELAY_PREFIX } from '../engine/status.ts';
import type { Relays } from '../relay/index.ts';
import { checkAccess } from '../server/admin/members.ts';
import { isPostgres } from '../store/index.ts';
import { type Advice, adviceOn, tokenAdvice } from './check-advice.ts';
import { tryConnections } from './check-connections.ts';
import { openExistingStore } from './check-store.ts';
import type { Host, RefloatOptions } from './options.ts';
import { createRefloat } from './refloat.ts';
import { type Settings, rootSchema } from './schemas.ts';

export interface CheckOptions {
  /** Also tries every credential, without writing. */
  connect?: boolean | undefined;
  /** A commit that the git checkout at `baseDir` must contain. */
  requireCommit?: string | undefined;
}

export interface CheckReport {
  /** False if a connection failed or the commit is missing. Warnings do not count. */
  ok: boolean;
  flows: { name: string; from: string | null; to: string; idempotency: string }[];
  relays: string[];
  warnings: Advice[];
  connections: Connection[];
  /** What is wrong with the checkout. */
  findings: Finding[];
}

function placed(finding: Finding, section: string): Advice {
  const name = finding.flow?.replace(RELAY_PREFIX, '') ?? finding.subject;
  return { ...finding, path: name === undefined ? [section] : [section, name] };
}

/** A relay's rate and its disk are known only to the real store. */
async function relayAdvice(relays: Relays, settings: Settings, baseDir: string, { connect }: CheckOptions) {
  const mayRead = Object.keys(settings.relays).length > 0 && (connect || !isPostgres(settings.store));
  const store = mayRead ? await openExistingStore(settings.store, baseDir) : undefined;
  return relays.advice(store).finally(() => store?.close());
}

/**
 * Builds everything that the options describe on a store in memory, and advises on it. Throws an OptionsError for a mistake.
 *
 * @example const { ok, warnings } = await checkSetup(options, {}, { connect: true });
 */
export async function checkSetup(
  options: RefloatOptions,
  host: Host = {},
  wanted: CheckOptions = {},
): Promise<Worded<CheckReport>> {
  return worded(await inspectSetup(options, host, wanted));
}

/** `checkSetup`, for a reader of any language. */
export async function inspectSetup(options: RefloatOptions, host: Host, wanted: CheckOptions): Promise<CheckReport> {
  const settings = parseOptions(rootSchema, options);
  const app = await createRefloat(
    { ...options, store: ':memory:', log: 'silent' },
    { ...host, configuredStore: settings.store },
  );
  try {
    const { engine, recovery, relays, doctor } = app.context;
    engine.secrets.addFrom(settings.store);
    const flows = [...engine.flows.values()].filter(({ name }) => !name.startsWith(RELAY_PREFIX));
    const destinations = [...new Set([...engine.flows.values()].map(({ destination }) => destination))];

    const warnings = [
      ...tokenAdvice(settings, checkAccess(app.context)),
      ...adviceOn(settings, flows, [...engine.sources.values()]),
      ...recovery.advice().map((finding) => placed(finding, finding.flow === null ? 'sources' : 'flows')),
      ...(await relayAdvice(relays, settings, engine.baseDir, wanted)).map((finding) => placed(finding, 'relays')),
    ];
    const findings = wanted.requireCommit === undefined ? [] : await checkCommit(engine.baseDir, wanted.requireCommit);
    const tries = wanted.connect
      ? [tryConnections(engine, settings.store, destinations), doctor.checkConnections()]
      : [];
    const connections = (await Promise.all(tries)).flat();
    return {
      ok: findings.length === 0 && connections.every(({ ok, skipped }) => ok || skipped),
      flows: flows.map(({ name, source, destination }) => ({
        name,
        from: source?.name ?? null,
        to: destination.name,
        idempotency: destination.policy.idempotency,
      })),
      relays: Object.keys(settings.relays),
      warnings,
      connections,
      findings,
    };
  } finally {
    await app.stop();
  }
}
