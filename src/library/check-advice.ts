import { backoffMs } from '../core/backoff.ts';
import type { OptionPath } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { formatDuration } from '../core/units.ts';
import type { Flow, Source, ConfiguredDestination } from '../engine/model.ts';
import { flawOf, requireStrong } from '../server/admin/members.ts';
import { isLoopback } from '../server/loopback.ts';
import type { Settings } from './schemas.ts';

/** A finding about the set-up, with the setting that it is about. */
export interface Advice extends Finding {
  path: OptionPath;
}

/** On a field's name in lower case, with `_` between its words. */
const TIME_NAME =
  /(^|_)(timestamp|time|date|datetime|ts|now|created|updated|modified|gmt)$|_at$|^(date|time|timestamp)(_(?!.*id$)|$)/;
const COUNTER_NAME =
  /(^|_)(counter|count|sequence|seq|index|idx|attempts?|retry|retries|nonce|offset)(_(no|num|number))?$/;
const CHANGING_FUNCTION = /\$(now|millis|random)\s*\(/;

export function warning(code: string, path: OptionPath, evidence: Text, advice: Text): Advice {
  return { code, severity: 'warning', flow: path[0] === 'flows' ? String(path[1]) : null, path, evidence, advice };
}

function* keyAdvice({ name, key }: Flow): Generator<Advice> {
  if (typeof key !== 'function') return;
  const path = ['flows', name, 'key'];
  const fields = key.paths.map((steps) => (steps.at(-1) ?? '').replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase());
  const fix = 'Use an id that the sender repeats with the event, such as body.id, or `hash` for the whole content.';
  const isHeader = (at: number) => key.paths[at]?.[0] === 'headers';
  // Beside an id, a time in the body names one version of a record, and comes again with it.
  const looksLike = (pattern: RegExp) =>
    fields.some((field, at) => pattern.test(field) && (fields.length === 1 || isHeader(at)));
  const risk =
    'If it changes when an event is sent again, the work is done twice; if two events share it, one is skipped.';

  if (fields.includes('x_wc_webhook_delivery_id')) {
    const evidence = "WooCommerce's delivery id is shared by orders sent in the same second, and new on each resend.";
    yield warning('key-delivery-id', path, evidence, 'Use body.id.');
  } else if (CHANGING_FUNCTION.test(key.text)) {
    yield warning(
      'key-timestamp',
      path,
      'This key is new every time, like a timestamp, so a repeat is never recognised.',
      fix,
    );
  } else if (looksLike(TIME_NAME)) {
    yield warning('key-timestamp', path, `This key looks like a timestamp. ${risk}`, fix);
  } else if (looksLike(COUNTER_NAME)) {
    yield warning('key-counter', path, `This key looks like a counter. ${risk}`, fix);
  }
}

function* retryAdvice({ name, policy: { retry, destination } }: Flow): Generator<Advice> {
  if (destination.idempotency !== 'key' || destination.canFind) return;
  let spanMs = 0;
  for (let spent = 1; spent < retry.attempts; spent++) spanMs += backoffMs(retry, spent, () => 1);
  if (spanMs <= destination.keyLifetimeMs) return;
  yield warning(
    'retries-outlast-key',
    ['flows', name, 'retry'],
    `Retries can go on for ${formatDuration(spanMs)}, and ${destination.name} honours a key for ${formatDuration(destination.keyLifetimeMs)}. After that, a job in doubt becomes a dead letter.`,
    'Shorten the retries, raise `keyLifetime` if the destination allows it, or give the destination a `find`.',
  );
}

function* targetAdvice({ name, policy, hasCallback }: ConfiguredDestination, settings: Settings): Generator<Advice> {
  const path = [Object.hasOwn(settings.destinations, name) ? 'destinations' : 'flows', name];
  if (policy.idempotency === 'none') {
    yield warning(
      'no-idempotency',
      [...path, 'idempotency'],
      'With `none`, a job that times out or is cut off is not sent again: it waits for a person as a dead letter.',
      'Use `key` or `upsert` if the destination has them, or `find` if a record can be looked up there.',
    );
  }
  const hasLocalWorkers = policy.isPulled && isLoopback(settings.listen);
  if (hasCallback && !settings.publicUrl && !hasLocalWorkers) {
    yield warning(
      'callback-unreachable',
      [...path, policy.isPulled ? 'pull' : 'callback'],
      'Without `publicUrl`, callbacks go to the `listen` address, which another machine or container may not reach.',
      'Set `publicUrl` to the address at which the destination reaches Refloat.',
    );
  }
}

function* sourceAdvice({ name, provider }: Source, { listen, publicUrl }: Settings): Generator<Advice> {
  if (provider !== 'none' || (isLoopback(listen) && !publicUrl)) return;
  yield warning(
    'open-source',
    ['sources', name, 'webhook', 'provider'],
    `Anyone who can reach ${publicUrl ?? `port ${listen.port}`} can add work here.`,
    'Use `provider: token`, with `query: token` for a sender that cannot set a header.',
  );
}

function* idleAdvice({ sources, destinations, relays, guard, audits }: Settings, flows: Flow[]): Generator<Advice> {
  for (const source of Object.keys(sources)) {
    if (flows.some((flow) => flow.source?.name === source)) continue;
    yield warning('unused-source', ['sources', source], say('inbox.onlyKeeps'), say('inbox.addFlow', { source }));
  }
  for (const name of Object.keys(destinations)) {
    if (flows.some(({ destination }) => destination.name === name)) continue;
    yield warning(
      'unused-destination',
      ['destinations', name],
      'No flow sends here.',
      `Add a flow with \`to: ${name}\`, or remove it.`,
    );
  }
  if (flows.length + Object.keys({ ...relays, ...sources }).length === 0 && guard === undefined && audits === undefined)
    yield warning(
      'nothing-to-do',
      ['flows'],
      'There is no flow, relay or guard, so Refloat would do nothing.',
      'Add one.',
    );
}

/** Throws where `serve` would refuse the admin token. */
export function tokenAdvice({ admin }: Settings, token: string | undefined): Advice[] {
  const flaw = flawOf(token);
  if (!admin || !flaw) return [];
  if (!isLoopback(admin)) requireStrong(token);
  const evidence = 'REFLOAT_ADMIN_TOKEN is weak. It works only because the console is on loopback.';
  return [warning('weak-token', ['admin'], evidence, `Change it before a proxy or a VPN leads there. ${flaw}`)];
}

/** What is allowed, and likely to be regretted. */
export function adviceOn(settings: Settings, flows: Flow[], sources: Source[]): Advice[] {
  const ownerless = flows.filter(({ owner }) => !owner).map(({ name }) => name);
  const evidence = `Nobody is named as the owner of ${ownerless.join(', ')}, so an alert cannot say whose it is.`;
  return [
    ...(ownerless.length > 0 ? [warning('no-owner', ['owner'], evidence, "Add `owner:` with a person's name.")] : []),
    ...idleAdvice(settings, flows),
    ...sources.flatMap((source) => [...sourceAdvice(source, settings)]),
    ...[...new Set(flows.map(({ destination }) => destination))].flatMap((destination) => [
      ...targetAdvice(destination, settings),
    ]),
    ...flows.flatMap((flow) => [...keyAdvice(flow), ...retryAdvice(flow)]),
  ];
}
