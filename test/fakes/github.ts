import { stringifyJson } from '../../src/core/json.ts';
import { serveHttp } from '../support/http.ts';

/** The delivery log of webhook 7 on acme/shop. `before` runs ahead of each request, and what it returns is the answer. */
export async function fakeGitHub() {
  const github = {
    hooks: [
      { id: 6, config: { url: 'https://ci.example/hooks/other' } },
      { id: 7, config: { url: 'https://hooks.example/hooks/test' } },
    ],
    attempts: [],
    isOldestFirst: false,
    before: undefined,
    /** Ids are past 2^53, where neighbours round to one number. */
    addAttempt(time: number, guid: string, event = 'push') {
      const headers = {
        'X-GitHub-Delivery': guid,
        'X-GitHub-Event': event,
        'X-GitHub-Hook-ID': '7',
        'X-Hub-Signature-256': 'sha256=00',
        'content-type': 'application/x-www-form-urlencoded',
      };
      const id = 2n ** 60n + BigInt(github.attempts.length);
      github.attempts.push({
        id,
        guid,
        event,
        delivered_at: new Date(time).toISOString(),
        request: { headers, payload: { after: guid } },
      });
    },
  };
  const json = (value, headers = {}) => ({ headers, body: stringifyJson(value) });

  const { url, requests } = await serveHttp((seen) => {
    const early = github.before?.(seen);
    if (early) return early;
    if (seen.headers.authorization !== 'Bearer github-token')
      return { status: 401, body: { message: 'Bad credentials' } };
    const path = /^\/(?:repos\/acme\/shop|orgs\/acme)\/hooks(.*)/.exec(seen.url.pathname)?.[1];
    if (path === '') return json(github.hooks);
    if (path === '/7/deliveries') {
      const all = github.isOldestFirst ? github.attempts : github.attempts.toReversed();
      const size = Math.min(100, Number(seen.url.searchParams.get('per_page') ?? 30));
      const start = all.findIndex(({ id }) => `v1_${id}` === seen.url.searchParams.get('cursor')) + 1;
      const page = all.slice(start, start + size).map(({ request, ...summary }) => summary);
      const next = `<${url}/repositories/1/hooks/7/deliveries?per_page=${size}&cursor=v1_${page.at(-1)?.id}>; rel="next"`;
      return json(page, start + size < all.length ? { link: next } : {});
    }
    const attempt = github.attempts.find(({ id }) => path === `/7/deliveries/${id}`);
    return attempt ? json(attempt) : { status: 404, body: { message: 'Not Found' } };
  });
  return Object.assign(github, { requests, options: { url, token: 'github-token', repo: 'acme/shop' } });
}
