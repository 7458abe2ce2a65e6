import { type OptionPath, OptionsError, RefloatError } from '../core/errors.ts';
import type { Connector, ConnectorContext, Role, Roles } from '../core/ports/connector.ts';
import { parseOptions } from '../core/schema.ts';
import { suggest } from '../core/suggest.ts';

const CONNECTORS: Record<string, () => Promise<{ default: Connector }>> = {
  algolia: () => import('./algolia/index.ts'),
  contimarket: () => import('./contimarket/index.ts'),
  docker: () => import('./docker/index.ts'),
  email: () => import('./email/index.ts'),
  file: () => import('./file/index.ts'),
  forgejo: () => import('./forgejo/index.ts'),
  github: () => import('./github/index.ts'),
  hmac: () => import('./hmac/index.ts'),
  http: () => import('./http/index.ts'),
  kernel: () => import('./kernel/index.ts'),
  matrix: () => import('./matrix/index.ts'),
  medusa: () => import('./medusa/index.ts'),
  mercadopago: () => import('./mercadopago/index.ts'),
  meta: () => import('./meta/index.ts'),
  n8n: () => import('./n8n/index.ts'),
  none: () => import('./none/index.ts'),
  ntfy: () => import('./ntfy/index.ts'),
  paddle: () => import('./paddle/index.ts'),
  prometheus: () => import('./prometheus/index.ts'),
  proxmox: () => import('./proxmox/index.ts'),
  pull: () => import('./pull/index.ts'),
  quickbooks: () => import('./quickbooks/index.ts'),
  shopify: () => import('./shopify/index.ts'),
  slack: () => import('./slack/index.ts'),
  sql: () => import('./sql/index.ts'),
  square: () => import('./square/index.ts'),
  standard: () => import('./standard/index.ts'),
  stripe: () => import('./stripe/index.ts'),
  systemd: () => import('./systemd/index.ts'),
  tiendanaranja: () => import('./tiendanaranja/index.ts'),
  token: () => import('./token/index.ts'),
  twilio: () => import('./twilio/index.ts'),
  typeform: () => import('./typeform/index.ts'),
  umarket: () => import('./umarket/index.ts'),
  webhook: () => import('./webhook/index.ts'),
  whatsapp: () => import('./whatsapp/index.ts'),
  woocommerce: () => import('./woocommerce/index.ts'),
  xero: () => import('./xero/index.ts'),
};

export const CONNECTOR_NAMES = Object.keys(CONNECTORS);

async function connectorNamed(name: string): Promise<Connector> {
  return Object.hasOwn(CONNECTORS, name) ? ((await CONNECTORS[name]?.())?.default ?? {}) : {};
}

export async function connectorsWith(role: keyof Roles): Promise<string[]> {
  const connectors = await Promise.all(CONNECTOR_NAMES.map(connectorNamed));
  return CONNECTOR_NAMES.filter((_, index) => connectors[index]?.[role]);
}

export async function loadRole<Name extends keyof Roles>(connector: string, role: Name): Promise<Role<Roles[Name]>> {
  const load = (await connectorNamed(connector))[role];
  if (load) return load();
  const hint = suggest(connector, await connectorsWith(role));
  throw new RefloatError('unknown_connector', `"${connector}" cannot be used here.`, { hint });
}

/** Builds one role of a connector from a user's options. Mistakes are reported under `path`. */
export async function createRole<Name extends keyof Roles>(
  wanted: { connector: string; role: Name; options: unknown; path: OptionPath; own?: Record<string, Connector> },
  context: ConnectorContext,
): Promise<Roles[Name]> {
  const { connector, options, path } = wanted;
  try {
    const role = (await wanted.own?.[connector]?.[wanted.role]?.()) ?? (await loadRole(connector, wanted.role));
    return await role.create(parseOptions(role.options, options ?? {}, path), context);
  } catch (error) {
    if (!(error instanceof RefloatError) || error instanceof OptionsError) throw error;
    const kind = error.code === 'unknown_connector' ? 'unknown-connector' : undefined;
    throw new OptionsError([{ path, kind, message: error.message, hint: error.hint }]);
  }
}
