import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { linkTarget } from '../../core/link-header.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { count, httpUrl } from '../../core/schema.ts';
import { MINUTE, SECOND, formatDuration } from '../../core/units.ts';
import { headerSecret } from '../../io/http-auth.ts';
import { type ReadContext, type ReadOptions, httpRead } from '../../io/http-read.ts';
import { Listing, leadsToSource, restating } from '../../io/listing.ts';

export const deliveryOptions = z
  .strictObject({
    token: headerSecret,
    repo: z
      .string()
      .regex(/^[\w-]+\/[\w.-]+$/, 'Write the owner and the name, such as acme/shop.')
      .optional(),
    org: z
      .string()
      .regex(/^[\w-]+$/, "Write the organisation's name, such as acme.")
      .optional(),
    hookId: count(1, Number.MAX_SAFE_INTEGER).optional(),
    url: httpUrl.default('https://api.github.com'),
  })
  .refine(({ repo, org }) => !repo !== !org, 'Set either repo or org.');

type Row = Record<string, unknown>;

/** The limit is by the hour, and GitHub's clock may be ahead. */
const LONGEST_LIMIT_MS = 65 * MINUTE;

/** GitHub reports a spent rate limit as 403 or 429, often without `Retry-After`. */
function throttlingOf({ status, headers, body }: HttpReply, now: number) {
  if ((status !== 403 && status !== 429) || headers['retry-after']) return undefined;
  const resetAt = Number(headers['x-ratelimit-reset']) * SECOND;
  if (headers['x-ratelimit-remaining'] === '0' && resetAt) return { status: 429, waitMs: Math.max(0, resetAt - now) };
  return body.includes('secondary rate limit') ? { status: 429, waitMs: MINUTE } : undefined;
}

/** GitHub's log of what it sent to one webhook. */
export class Deliveries {
  readonly #options: z.output<typeof deliveryOptions>;
  readonly #context: ConnectorContext;
  readonly #github: ReadContext;
  readonly #hooks: string;
  readonly #patience: ReadOptions;
  #hookId: unknown;

  constructor(
    options: z.output<typeof deliveryOptions>,
    context: ConnectorContext,
    patience: ReadOptions = { longestWaitMs: LONGEST_LIMIT_MS },
  ) {
    this.#options = options;
    this.#patience = patience;
    this.#context = context;
    this.#github = restating(context, (reply) => {
      const throttling = throttlingOf(reply, context.clock.now());
      if (throttling) context.log.warn({ resetsIn: formatDuration(throttling.waitMs) }, "GitHub's rate limit is spent");
      return throttling;
    });
    const owner = options.repo ? `repos/${options.repo}` : `orgs/${options.org}`;
    this.#hooks = `${options.url.replace(/\/+$/, '')}/${owner}/hooks`;
  }

  /** Pages of attempts: an event that was redelivered has several. */
  async *attempts(call: Call): AsyncGenerator<Row[]> {
    this.#hookId = this.#options.hookId ?? (await this.#findHook(call));
    yield* this.#pages(`/${String(this.#hookId)}/deliveries`, 'GitHub deliveries', call);
  }

  /** The headers and payload of an attempt that `attempts` gave. */
  async requestOf({ id }: Row, call: Call): Promise<{ headers: Row; payload: Row }> {
    const delivery = (
      await this.#get(`/${String(this.#hookId)}/deliveries/${encodeURIComponent(String(id))}`, call)
    ).json();
    const { headers, payload } = isRecord(delivery) && isRecord(delivery.request) ? delivery.request : {};
    if (isRecord(payload)) return { headers: isRecord(headers) ? headers : {}, payload };
    throw new RefloatError('incomplete_read', `GitHub delivery ${String(id)} has no payload.`);
  }

  async #findHook(call: Call): Promise<unknown> {
    const { name } = this.#context;
    const ours: unknown[] = [];
    for await (const hooks of this.#pages('', 'GitHub webhooks', call)) {
      for (const { id, config } of hooks) if (isRecord(config) && leadsToSource(config.url, name)) ours.push(id);
    }
    if (ours.length === 1) return ours[0];
    const which = ours.length === 0 ? 'No GitHub webhook delivers' : `GitHub webhooks ${ours.join(', ')} all deliver`;
    throw new RefloatError('hook_ambiguous', `${which} to /hooks/${name}.`, {
      hint: "Set hookId to the number that ends the address of the webhook's settings page.",
    });
  }

  async *#pages(path: string, what: string, call: Call): AsyncGenerator<Row[]> {
    const listing = new Listing(what);
    const followed = new Set<string>();
    for (let query: string | undefined = '?per_page=100'; query !== undefined;) {
      if (followed.has(query)) listing.fail('The link to the next page leads back.');
      followed.add(query);
      const address: string = path + query;
      const { rows, next } = await listing.next(async () => {
        const reply = await this.#get(address, call);
        return { rows: reply.json(), next: linkTarget(reply.headers.link, 'next') };
      });
      if (!Array.isArray(rows) || !rows.every(isRecord)) return listing.fail('The reply is not a list.');
      for (const { id } of rows) listing.add(id);
      yield rows;
      // Only the query is taken, so that no link can send the token to another host.
      query = next && new URL(next, this.#hooks).search;
    }
  }

  #get(path: string, call: Call): Promise<HttpReply> {
    const headers = { accept: 'application/vnd.github+json', authorization: `Bearer ${this.#options.token}` };
    return httpRead(this.#github, { url: this.#hooks + path, headers }, call, this.#patience);
  }
}
