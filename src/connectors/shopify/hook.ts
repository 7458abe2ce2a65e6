import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HookControl } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, oneOrMany } from '../../core/schema.ts';
import { leadsToSource } from '../../io/listing.ts';
import type { Connection, Graphql } from './api.ts';

const topic = z
  .string()
  .regex(/^[\w/]+$/, 'Write a topic such as orders/paid.')
  .transform((name) => name.toUpperCase().replaceAll('/', '_'));

export const hookOptions = z.strictObject({ url: httpUrl, topics: oneOrMany(topic) });

const SEEN = 'shopify:subscriptions';
/** The first version of the API in which a subscription has a name. */
const NAMED_SINCE = '2026-04';
const listQuery = (version: string) => `query Subscriptions($after: String) {
  webhookSubscriptions(first: 250, after: $after) {
    nodes { topic uri format filter includeFields metafieldNamespaces metafields { namespace key } ${version >= NAMED_SINCE ? 'name' : ''} }
    pageInfo { hasNextPage endCursor }
  }
}`;
const CREATE = `mutation Subscribe($topic: WebhookSubscriptionTopic!, $input: WebhookSubscriptionInput!) {
  webhookSubscriptionCreate(topic: $topic, webhookSubscription: $input) { webhookSubscription { id } userErrors { message } }
}`;

interface Subscription {
  topic: string;
  uri: string;
}

interface Created {
  webhookSubscriptionCreate?: { webhookSubscription?: object | null; userErrors?: { message: string }[] } | null;
}

const topicsOf = (subscriptions: Subscription[]) => subscriptions.map(({ topic }) => topic).join(', ');

/** Shopify leaves no trace of a subscription that it deletes, so those that were seen are remembered. */
export function hookControl(
  graphql: Graphql,
  apiVersion: string,
  declared: z.output<typeof hookOptions> | undefined,
  { name, notes }: ConnectorContext,
): HookControl {
  const isOurs = ({ uri }: Subscription) => (declared ? uri === declared.url : leadsToSource(uri, name));

  async function listOurs(call: Call, after?: string | null): Promise<Subscription[]> {
    const reply = await graphql<{ webhookSubscriptions?: Connection<Subscription> }>(
      listQuery(apiVersion),
      { after },
      call,
    );
    const { nodes, pageInfo } = reply.webhookSubscriptions ?? {};
    if (!nodes || (pageInfo?.hasNextPage && (!pageInfo.endCursor || pageInfo.endCursor === after))) {
      throw new RefloatError('incomplete_read', 'Shopify did not give its whole list of webhook subscriptions.');
    }
    return [...nodes.filter(isOurs), ...(pageInfo?.hasNextPage ? await listOurs(call, pageInfo.endCursor) : [])];
  }

  async function survey(call: Call) {
    const present = await listOurs(call);
    const seen = ((await notes.get<Subscription[]>(SEEN)) ?? []).filter(isOurs);
    const wanted =
      declared?.topics.map((topic) => seen.find((old) => old.topic === topic) ?? { topic, uri: declared.url }) ?? seen;
    const gone = wanted.filter(({ topic }) => !present.some((other) => other.topic === topic));
    await notes.set(SEEN, [...present, ...gone]);
    return { present, gone };
  }

  return {
    async inspect(call) {
      const { present, gone } = await survey(call);
      if (gone.length > 0) return { state: 'deleted', detail: `Shopify has no subscription for ${topicsOf(gone)}.` };
      if (present.length > 0) return { state: 'active', detail: `Subscribed to ${topicsOf(present)}.` };
      // Those made in the admin or in shopify.app.toml are not listed.
      return {
        state: 'active',
        detail: `No webhook is watched, since this app made none that delivers to /hooks/${name}.`,
      };
    },

    async enable(call) {
      for (const { topic, ...input } of (await survey(call)).gone) {
        const result = (await graphql<Created>(CREATE, { topic, input }, call)).webhookSubscriptionCreate;
        if (result?.webhookSubscription) continue;
        const words = result?.userErrors?.map(({ message }) => message).join(' ');
        throw new RefloatError(
          'hook_refused',
          `Shopify did not subscribe to ${topic}: ${words || 'it gave no reason.'}`,
        );
      }
    },
  };
}
