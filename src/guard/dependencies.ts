import { isRecord } from '../core/json.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { plainName } from './names.ts';
import type { Parts } from './parts.ts';
import { isAddress } from './policy-source.ts';

/** The usual names of the programs behind each thing that the guard relies on. */
const PROGRAMS: Record<string, RegExp> = {
  prometheus: /victoria|prometheus|vmagent|nodeexporter|alloy/,
  ntfy: /ntfy/,
  matrix: /matrix|synapse|dendrite|conduit|tuwunel/,
  email: /postfix|exim|mailcow/,
  policy: /forgejo|gitea/,
};

function hostOf(options: unknown): string | undefined {
  const address = isRecord(options) ? (options.url ?? options.host) : options;
  if (typeof address !== 'string') return undefined;
  return (URL.canParse(address) ? new URL(address).hostname : address).split('.')[0];
}

/** What the guard would lose by stopping a service, judged by its name and by the host names in the config. */
export function lossFromStopping(service: string, { alerts, settings, places }: Parts): Text | undefined {
  const plain = plainName(service);
  const isRemotePolicy = isAddress(settings.policy);
  const uses = {
    'guard.itsMetrics': settings.metrics,
    'guard.itsAlerts': alerts,
    'guard.itsPolicy': isRemotePolicy ? { policy: settings.policy } : {},
  };
  const losses = Object.entries(uses).filter(([, connectors]) =>
    Object.entries(connectors).some(
      ([name, options]) => PROGRAMS[name]?.test(plain) || plainName(hostOf(options) ?? '') === plain,
    ),
  );
  if (losses.length > 0) return say('guard.allOf', { texts: losses.map(([what]) => say(what as keyof typeof uses)) });
  // With a policy alone there is no telling which are in use.
  const isLikely = places.length === 0 && Object.values(PROGRAMS).some((names) => names.test(plain));
  return isLikely ? say('guard.anyOfItsOwn') : undefined;
}
