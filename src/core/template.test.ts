import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RefloatError } from './errors.ts';
import { OutcomeError } from './outcome.ts';
import { OMITTED, compileHeader, compileUrl, compileValue } from './template.ts';

const NAMES = ['key', 'keys', 'body', 'headers', 'from', 'to', 'cursor'];
const address = (text, scope) => compileUrl(`https://erp.example${text}`, NAMES).render(scope);
const target = (text, scope) => address(text, scope).href.slice('https://erp.example'.length);

function refusalOf(render) {
  try {
    render();
  } catch (error) {
    if (error instanceof OutcomeError) return error.outcome;
    throw error;
  }
}

describe('addresses', () => {
  test.each([
    ['/orders/{key}', { key: 'A/1?x=2#y' }, '/orders/A%2F1%3Fx%3D2%23y'],
    ['?q={key}&x=1', { key: 'a&x=2 +ñ' }, '/?q=a%26x%3D2%20%2B%C3%B1&x=1'],
    ['/{body.id}', { body: { id: 9007199254740993n } }, '/9007199254740993'],
    ['/{body.lines[1].unit-price}', { body: { lines: [{}, { 'unit-price': 0 }] } }, '/0'],
    ['/{ headers.X-Topic }', { headers: { 'x-topic': 'paid' } }, '/paid'],
    ['/?note={body.note}', { body: { note: '' } }, '/?note='],
    ['/?f={"id":"{key}"}', { key: '7' }, '/?f={%22id%22:%227%22}'],
    ['/?ids={keys}', { keys: ['a,b', 'c'] }, '/?ids=a%2Cb,c'],
    ['/?id[]={keys:repeat}&x=1', { keys: ['a', 'b'] }, '/?id[]=a&id[]=b&x=1'],
    ['/?after={cursor}&limit=5', { cursor: OMITTED }, '/?limit=5'],
    ['/{key}', { key: '{body.id}' }, '/%7Bbody.id%7D'],
  ])('%s', (text, scope, expected) => {
    expect(target(text, scope)).toBe(expected);
  });

  test.each([['..'], ['.'], ['../admin'], ['a\\..\\b'], [''], [null], [undefined], [{}], [[]], ['\ud800']])(
    '%j in a path is invalid',
    (id) => {
      expect(refusalOf(() => address('/orders/{body.id}/pay', { body: { id } }))).toMatchObject({ kind: 'invalid' });
    },
  );

  test.each([
    ['https://{body.host}/x', 'cannot choose the host'],
    ['https://erp.example{key}', 'cannot choose the host'],
    ['https://erp.example:{key}/', 'cannot choose the host'],
    ['{key}', 'cannot be read'],
    ['erp.example/x', 'cannot be read'],
    ['https://erp.example/{kye}', '{kye} has no meaning'],
    ['https://erp.example/{{key}}', 'single braces'],
    ['https://erp.example/{key', 'cannot be read'],
    ['https://erp.example/{body}', 'cannot be used'],
    ['https://erp.example/#{key}', 'cannot hold "#"'],
    ['https://erp.example/?a={from:YYYY-MM-DD}', 'not a time format'],
  ])('%s is refused', (text, words) => {
    expect(() => compileUrl(text, NAMES)).toThrow(words);
  });

  const scope = { from: Date.parse('2027-07-01T22:30:00.400Z'), to: Date.parse('2027-07-01T23:00:00.400Z') };
  test.each([
    ['', undefined, '2027-07-01T22:30:00.400Z', '2027-07-01T23:00:00.400Z'],
    [':isoSeconds', 'Europe/Madrid', '2027-07-02T00:30:00+02:00', '2027-07-02T01:00:01+02:00'],
    [':unix', undefined, '1814481000', '1814482801'],
    [':unixMs', undefined, '1814481000400', '1814482800400'],
    [':date', 'Europe/Madrid', '2027-07-02', '2027-07-02'],
    [':yyyy-MM-dd HH:mm:ss', undefined, '2027-07-01 22:30:00', '2027-07-01 23:00:01'],
    [
      ":EEE, dd MMM yyyy 'at' hh:mm a ZZZ",
      'Europe/Madrid',
      'Fri, 02 Jul 2027 at 12:30 AM +0200',
      'Fri, 02 Jul 2027 at 01:01 AM +0200',
    ],
    [':yyyy-MM-dd HH:mm', undefined, '2027-07-01 22:30', '2027-07-01 23:01'],
  ])('times as %j in %s cover the window', (format, timezone, from, to) => {
    const { searchParams } = address(`/?from={from${format}}&to={to${format}}`, { ...scope, timezone });
    expect(Object.fromEntries(searchParams)).toEqual({ from, to });
  });
});

test('a JSON template keeps types, and leaves out what is omitted', () => {
  const template = compileValue({ ids: '{keys}', q: ['id:{key}', 3], after: '{cursor}' }, NAMES);
  expect(template.render({ keys: ['a'], key: '"', cursor: OMITTED })).toEqual({ ids: ['a'], q: ['id:"', 3] });
});

test('a header that could not be sent is refused when it is compiled', () => {
  expect(() => compileHeader('a\r\nb: c', NAMES)).toThrow('one line');
  expect(() => compileHeader('日本', NAMES)).toThrow('Latin-1');
  expect(compileHeader('{A1B2C3D4-0000}\n', NAMES).render({})).toBe('{A1B2C3D4-0000}');
});

describe('fuzzing', () => {
  const awkward = fc.constantFrom(...'./\\%?#&=@: \r\n\t\0{}ñ日😀a', '..', '%2e', '%2F', '\ud800');
  const value = fc.string({ unit: awkward, maxLength: 6 });

  test('a value stays in its own segment or parameter, or is refused', async () => {
    let sent = 0;
    const property = fc.property(value, value, value, (a, b, c) => {
      const render = () => address('/in/{body.a}{body.b}/end?q={body.c}&z=1', { body: { a, b, c } });
      if (refusalOf(render)) return;
      sent++;
      const url = render();
      expect(url.origin + url.hash).toBe('https://erp.example');
      expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'in', a + b, 'end']);
      expect(decodeURIComponent(url.pathname).split(/[/\\]/)).not.toContain('..');
      expect([...url.searchParams].flat()).toEqual(['q', c, 'z', '1']);
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
    expect(sent).toBeGreaterThan(500);
  });

  test('a value in a header is printable and can be read back', async () => {
    const template = compileHeader('{key}', NAMES);
    const property = fc.property(value, (key) => {
      fc.pre(!key.includes('\ud800'));
      const text = template.render({ key });
      expect(text).toMatch(/^[ -~]*$/);
      expect(decodeURIComponent(text.trim())).toBe(key);
    });
    await fc.assert(property, { seed: 2, numRuns: 1000 });
  });

  test('any template renders on its own host, or gives a clear error', async () => {
    const unit = fc.oneof(awkward, fc.constantFrom('{key}', '{body.', '{from:', '{keys:repeat}', '[0]', '`', 'unix}'));
    const property = fc.property(fc.string({ unit, maxLength: 8 }), (text) => {
      let url;
      try {
        url = address(`/${text}`, { key: '@evil.example/', keys: ['/'], body: { a: '/' }, from: 0 });
      } catch (error) {
        return error instanceof RefloatError || error instanceof OutcomeError;
      }
      return url.host === 'erp.example';
    });
    await fc.assert(property, { seed: 3, numRuns: 3000 });
  });
});
