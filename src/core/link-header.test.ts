import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { linkTarget } from './link-header.ts';

test.each([
  ['<https://a.example/?page=2>; rel="next", <https://a.example/?page=9>; rel="last"', 'https://a.example/?page=2'],
  ['</first>; rel=prev,</third>;rel=next', '/third'],
  ['</x?fields=a,b;c>; REL = "Next last"', '/x?fields=a,b;c'],
  ['</a>; title="x, </b>; rel=next"; rel=prev, </c>; rel=next', '/c'],
  ['</a>; title="say \\"; rel=next"; rel=prev', undefined],
  ['</a>; rel=prev; rel=next', undefined],
  ['</a>; rel="next-archive"', undefined],
  ['<https://shop.example/wp-json/>; rel="https://api.w.org/"', undefined],
  ['', undefined],
  [undefined, undefined],
])('the next link of %s', (header, target) => {
  expect(linkTarget(header, 'next')).toBe(target);
});

const noise = fc.string({ unit: fc.constantFrom(...'<>;,="\\ a', 'rel', 'next'), maxLength: 30 });

test('nothing in a title can change which link is next', async () => {
  const link = fc.record({ title: noise, rel: fc.constantFrom('next', 'prev', 'last') });
  const property = fc.property(fc.array(link), (links) => {
    const header = links
      .map(({ title, rel }, at) => `</${at}>; title=${JSON.stringify(title)}; rel="${rel}"`)
      .join(', ');
    const next = links.findIndex(({ rel }) => rel === 'next');
    expect(linkTarget(header, 'next')).toBe(next < 0 ? undefined : `/${next}`);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any text gives nothing, or a target that it holds', async () => {
  const property = fc.property(noise, (header) => header.includes(linkTarget(header, 'next') ?? ''));
  await fc.assert(property, { seed: 2, numRuns: 2000 });
});
