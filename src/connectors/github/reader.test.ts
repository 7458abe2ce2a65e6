import { expect, test } from 'vitest';
import { fakeGitHub } from '../../../test/fakes/github.ts';
import { createRole } from '../../../test/support/connector.ts';
import { calling, readAll, skippingClock } from '../../../test/support/listing.ts';

const at = (second) => 1_780_000_000_000 + second * 1000;
const isLaterPage = ({ url }) => url.searchParams.has('cursor');

async function open(attempts = 0, options = {}) {
  const github = await fakeGitHub();
  const clock = skippingClock();
  for (let second = 0; second < attempts; second++) github.addAttempt(at(second), `guid-${second}`);
  return { github, clock, reader: await createRole('github', 'reader', { ...github.options, ...options }, { clock }) };
}

test('each event comes once, oldest first, with its event headers and without pings', async () => {
  const { github, reader } = await open();
  github.addAttempt(at(0), 'ping', 'ping');
  github.addAttempt(at(1), 'a', 'issues');
  github.addAttempt(at(2), 'b');
  github.addAttempt(at(3), 'a', 'issues');
  const { value: page } = await calling((call) => reader.read({}, call).next());
  expect(page.records).toEqual([{ after: 'a' }, { after: 'b' }]);
  expect(page.headers[0]).toEqual({
    'content-type': 'application/json',
    'x-github-delivery': 'a',
    'x-github-event': 'issues',
    'x-github-hook-id': '7',
  });
  expect(reader.headerNames).toEqual(expect.arrayContaining(Object.keys(page.headers[0])));
});

test.each([
  [false, 3],
  [true, 5],
])('the window is found in either order (oldest first: %s), in %i pages', async (isOldestFirst, pages) => {
  const { github, reader } = await open(450, { hookId: 7 });
  github.isOldestFirst = isOldestFirst;
  expect(await readAll(reader, { from: at(349), to: at(351) })).toEqual(
    [349, 350, 351].map((second) => ({ after: `guid-${second}` })),
  );
  expect(github.requests).toHaveLength(pages + 3);
});

test.each([2, 30, 60])(
  'a rate limit that resets in %i minutes is waited out, though not by the check',
  async (minutes) => {
    const { github, reader, clock } = await open(1, { repo: undefined, org: 'acme' });
    const reset = Math.ceil(Date.now() / 1000) + minutes * 60;
    const spent = { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) } };
    github.before = () => clock.now() < reset * 1000 && spent;
    await expect(calling(reader.checkConnection)).rejects.toThrow('429');
    expect(await readAll(reader)).toHaveLength(1);
    expect(clock.waits).toHaveLength(1);
  },
);

test.each([
  ['fails', () => ({ status: 502 }), /deliveries, page 2: .*after 5 tries/],
  ['is no list', () => ({ body: { message: 'Moved' } }), /page 2: .*not a list/],
  ['repeats', (seen) => seen.url.searchParams.delete('cursor'), /page 2: Record \d+ came twice/],
  ['links to itself', ({ url }) => ({ headers: { link: `<${url}>; rel="next"` }, body: [] }), /page 2: .*leads back/],
])('a page that %s stops the read', async (_, answer, message) => {
  const { github, reader } = await open(150);
  github.before = (seen) => isLaterPage(seen) && answer(seen);
  await expect(readAll(reader)).rejects.toThrow(message);
});

test('a delivery without its payload stops the read', async () => {
  const { github, reader } = await open(2);
  github.attempts[1].request.payload = null;
  await expect(readAll(reader)).rejects.toThrow(/delivery 1152921504606846977 has no payload/);
});

test('the check finds the webhook, or says that it cannot', async () => {
  const { github, reader } = await open();
  await calling(reader.checkConnection);
  github.hooks.push({ id: 8, config: { url: 'https://staging.example/hooks/test' } });
  await expect(calling(reader.checkConnection)).rejects.toThrow(/webhooks 7, 8 all deliver/);
  github.hooks.length = 1;
  await expect(calling(reader.checkConnection)).rejects.toThrow(/No GitHub webhook/);
  await expect(calling((await open(0, { token: 'expired' })).reader.checkConnection)).rejects.toThrow(
    /Bad credentials/,
  );
});
