import type { ConnectorContext } from '../core/ports/connector.ts';
import type { Notifier } from '../core/ports/notifier.ts';
import { createRole } from './registry.ts';

/** Keys of `alerts` that are not notifiers. */
const OTHER_KEYS = ['heartbeat'];

/**
 * Builds the notifiers of an `alerts` section, by name. Mistakes are reported under `alerts.NAME`.
 *
 *     const notifiers = await createNotifiers({ ntfy: { url: 'https://ntfy.example/ops' } }, context);
 */
export async function createNotifiers(
  alerts: Readonly<Record<string, unknown>> | undefined,
  context: Omit<ConnectorContext, 'name'>,
): Promise<Map<string, Notifier>> {
  const notifiers = new Map<string, Notifier>();
  for (const [name, options] of Object.entries(alerts ?? {})) {
    if (OTHER_KEYS.includes(name)) continue;
    const wanted = { connector: name, role: 'notifier', options, path: ['alerts', name] } as const;
    notifiers.set(name, await createRole(wanted, { ...context, name }));
  }
  return notifiers;
}
