import { RefloatError } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HookControl } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { leadsToSource } from '../../io/listing.ts';
import type { Row, ShopApi } from './api.ts';

const SEEN = 'woocommerce:hook-seen';

const describe = (hooks: Row[]) =>
  hooks.map(({ id, topic, status }) => `Webhook ${id} (${String(topic)}) is ${String(status)}.`).join(' ');

/** Watches the shop's webhooks that deliver to `url`, or without one to this source's path. */
export function hookControl(api: ShopApi, url: string | undefined, { name, notes }: ConnectorContext): HookControl {
  const target = url?.split('?')[0] ?? `/hooks/${name}`;

  async function survey(call: Call) {
    const all = await api.listAll('webhooks', { _fields: 'id,topic,status,delivery_url' }, call);
    const ours = all.filter((hook) => (url ? hook.delivery_url === url : leadsToSource(hook.delivery_url, name)));
    const served = new Set(ours.filter(({ status }) => status === 'active').map(({ topic }) => topic));
    return { ours, silent: ours.filter(({ topic }) => !served.has(topic)) };
  }

  return {
    async inspect(call) {
      const { ours, silent } = await survey(call);
      const wasSeen = await notes.get<boolean>(SEEN);
      if (ours.length > 0 && !wasSeen) await notes.set(SEEN, true);
      if (silent.length > 0) return { state: 'disabled', detail: describe(silent) };
      if (ours.length > 0) return { state: 'active', detail: describe(ours) };
      if (url || wasSeen) return { state: 'deleted', detail: `The shop has no webhook that delivers to ${target}.` };
      // The source may be polled, or sit behind a proxy that changes the path.
      return {
        state: 'active',
        detail: `No webhook is watched, since none delivers to ${target}. Set hook to its URL.`,
      };
    },

    async enable(call) {
      const { ours, silent } = await survey(call);
      if (ours.length === 0) {
        throw new RefloatError('hook_deleted', `The shop has no webhook that delivers to ${target}.`, {
          hint: 'Add it again under WooCommerce > Settings > Advanced > Webhooks, with the same secret.',
        });
      }
      // One of them could be an old server, which must not be sent customers' data again.
      if (silent.length > 0 && new Set(ours.map((hook) => hook.delivery_url)).size > 1) {
        throw new RefloatError('hook_ambiguous', `Webhooks deliver to ${target} on more than one address.`, {
          hint: 'Set hook to the delivery URL of this server.',
        });
      }
      for (const { id } of silent) await api.write('PUT', `webhooks/${id}`, { status: 'active' }, call);
    },
  };
}
