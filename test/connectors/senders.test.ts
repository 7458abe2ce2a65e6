import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/units.ts';
import { FORM, HOOK_URL, PUBLIC_URL, SECRET, sendTo, signedBy } from '../fakes/senders.ts';
import { testApp } from '../support/app.ts';

const NOW = Date.parse('2027-01-04T10:00:00Z');
const VERIFY_TOKEN = 'agreed with Meta';

async function receiving(provider: string, options = {}) {
  const handled = [];
  const own = ['meta', 'whatsapp'].includes(provider) ? { verifyToken: VERIFY_TOKEN } : {};
  const app = await testApp({
    publicUrl: PUBLIC_URL,
    sources: { shop: { webhook: { provider, secret: ['an-older-secret', SECRET], ...own, ...options } } },
    flows: { events: { from: 'shop', idempotency: 'none', handler: (payload) => void handled.push(payload) } },
  });
  const send = (request) => sendTo(app, request);
  const post = (payload, by = {}) => send(signedBy(provider, payload, { now: NOW, ...by }));
  const jobs = async () => (await app.jobs({ flow: 'events' })).items.reverse();
  const keys = async () => (await jobs()).map(({ key }) => key);
  const payloads = async () => (await app.drain(), handled);
  return { app, send, post, jobs, keys, payloads };
}

const whatsApp = (...values) => ({
  object: 'whatsapp_business_account',
  entry: [{ id: '9', changes: values.map((value) => ({ field: 'messages', value })) }],
});
const xeroEvent = (resourceId, eventDateUtc = '2027-01-04') => ({
  resourceId,
  eventDateUtc,
  eventType: 'UPDATE',
  eventCategory: 'INVOICE',
  tenantId: 't1',
});
const A_HASH = expect.stringMatching(/^[\da-f]{32}$/);

describe.each([
  ['mercadopago', { id: 7, action: 'payment.updated', data: { id: '501' } }, A_HASH, 4 * DAY],
  [
    'meta',
    { object: 'page', entry: [{ id: '1', changes: [{ field: 'feed', value: { n: 501 } }] }] },
    A_HASH,
    36 * HOUR,
  ],
  ['paddle', { event_id: 'evt_501', data: { name: 'ñandú' } }, 'evt_501', 3 * DAY],
  ['quickbooks', [{ id: 'e-501', type: 'qbo.invoice.created.v1' }], 'e-501', DAY],
  ['slack', { type: 'event_callback', event_id: 'Ev501' }, 'Ev501', 5 * MINUTE],
  ['square', { event_id: 'sq-501', note: 'ñandú' }, 'sq-501', DAY],
  ['twilio', 'MessageSid=SM501&Body=%C3%B1and%C3%BA+%2B1', A_HASH, 0],
  ['typeform', { event_id: 'tf501' }, 'tf501', 4 * HOUR],
  ['whatsapp', whatsApp({ messages: [{ id: 'wamid.501' }] }), 'wamid.501', 7 * DAY],
  ['xero', { events: [xeroEvent('501')], entropy: 'A' }, 't1:INVOICE:501:UPDATE:2027-01-04', DAY],
])('%s', (provider, payload, key, retriesForMs) => {
  test('an event is one job however often it comes, and holds no signature', async () => {
    const { app, post, jobs, keys, payloads } = await receiving(provider);
    expect((await post(payload)).status).toBe(200);
    expect((await post(payload, { now: NOW - MINUTE })).status).toBe(200);
    expect(await keys()).toEqual([key]);
    const fields = typeof payload === 'string' ? Object.fromEntries(new URLSearchParams(payload)) : payload;
    expect(await payloads()).toEqual([fields]);
    expect(JSON.stringify(await app.job((await jobs())[0].id))).not.toMatch(/signature/i);
    expect(app.engine.sources.get('shop').retriesForMs).toBe(retriesForMs);
  });

  test('another secret, a changed body or no signature gets 401', async () => {
    const { post, send, keys } = await receiving(provider);
    const signed = signedBy(provider, payload, { now: NOW });
    expect((await post(payload, { secret: 'another' })).status).toBe(401);
    expect((await send({ ...signed, body: signed.body.replace('501', '502') })).status).toBe(401);
    expect((await send({ ...signed, headers: {} })).status).toBe(401);
    expect(await keys()).toEqual([]);
  });
});

describe('handshakes', () => {
  test("Meta's challenge comes back as plain text, only for the right token", async () => {
    const { send, keys } = await receiving('whatsapp');
    const subscribe = (token: string) =>
      send({ method: 'GET', query: `hub.mode=subscribe&hub.challenge=1158201444&hub.verify_token=${token}` });
    const answer = await subscribe(encodeURIComponent(VERIFY_TOKEN));
    expect(answer).toEqual({ status: 200, type: 'text/plain; charset=utf-8', text: '1158201444' });
    for (const wrong of ['', 'agreed', SECRET]) {
      const { status, text } = await subscribe(wrong);
      expect(status).toBe(401);
      expect(text).not.toContain('1158201444');
    }
    expect(await keys()).toEqual([]);
  });

  test("Slack's challenge comes back once it is verified, and its certificate check is no job", async () => {
    const { post, send, keys } = await receiving('slack');
    const challenge = { token: 'x', challenge: '3eZbrw1aB', type: 'url_verification' };
    expect(await post(challenge)).toMatchObject({ status: 200, text: '3eZbrw1aB' });
    const refused = await post(challenge, { secret: 'another' });
    expect(refused.status).toBe(401);
    expect(refused.text).not.toContain('3eZbrw1aB');
    expect((await send({ body: 'ssl_check=1&token=abc', headers: { 'content-type': FORM } })).status).toBe(200);
    expect(await keys()).toEqual([]);
  });

  test("Xero's intent to receive gets 200 or 401, and Xero never gets a body", async () => {
    const { post, keys } = await receiving('xero');
    const intent = '{"events":[],"firstEventSequence": 0,"lastEventSequence": 0, "entropy": "S0m3r4N"}';
    expect(await post(intent)).toMatchObject({ status: 200, text: '' });
    expect(await post(intent, { secret: 'another' })).toMatchObject({ status: 401, text: '' });
    expect(await keys()).toEqual([]);
    expect(await post({ events: [xeroEvent('1')] })).toMatchObject({ status: 200, text: '' });
  });
});

describe('several events in one request', () => {
  test('each WhatsApp message and status is a job in the same shape, with its own contact', async () => {
    const { post, keys, payloads } = await receiving('whatsapp');
    const metadata = { phone_number_id: '5' };
    const contacts = [{ wa_id: '1' }, { wa_id: '2' }];
    const messages = [
      { id: 'a', from: '1' },
      { id: 'b', from: '2' },
    ];
    const statuses = ['sent', 'read'].map((status) => ({ id: 'c', status }));
    await post(whatsApp({ metadata, contacts, messages, statuses }, { event: 'APPROVED' }));
    // A retry may be packed differently.
    await post(whatsApp({ metadata, contacts, messages: [messages[1]] }));
    await post(whatsApp({ event: 'APPROVED' }));
    expect((await keys()).sort()).toEqual(expect.arrayContaining(['a', 'b', 'c:read', 'c:sent', A_HASH]));
    expect(await payloads()).toHaveLength(5);
    expect(await payloads()).toContainEqual(whatsApp({ metadata, contacts: [contacts[1]], messages: [messages[1]] }));
  });

  test("Messenger's entries are taken apart too", async () => {
    const { post, payloads } = await receiving('meta');
    const page = (...entry) => ({ object: 'page', entry });
    const entry = (id, ...mids) => ({ id, messaging: mids.map((mid) => ({ message: { mid } })) });
    await post(page(entry('1', 'a', 'b'), entry('2', 'c')));
    expect(await payloads()).toEqual([page(entry('1', 'a')), page(entry('1', 'b')), page(entry('2', 'c'))]);
  });

  test('a Xero event is known again in a later request, and a later change to its invoice is new', async () => {
    const { post, payloads } = await receiving('xero');
    const events = [xeroEvent('1'), xeroEvent('2'), xeroEvent('1', '2027-01-05')];
    await post({ events: events.slice(0, 2), entropy: 'A' });
    await post({ events, entropy: 'B' });
    expect((await payloads()).map((payload) => payload.events)).toEqual(events.map((event) => [event]));
  });

  test('a thousand QuickBooks events are a thousand jobs', async () => {
    const { app, post } = await receiving('quickbooks');
    await post(Array.from({ length: 1000 }, (_, id) => ({ id })));
    await app.drain();
    expect(await app.counts('events')).toMatchObject({ done: 1000 });
  });

  test.each(['xero', 'quickbooks', 'whatsapp', 'slack'])(
    'what %s signed but cannot be read is kept',
    async (provider) => {
      const { post, jobs } = await receiving(provider);
      expect((await post('{"events": [')).status).toBe(200);
      expect(await jobs()).toMatchObject([{ state: 'dead' }]);
    },
  );
});

test.each([
  ['slack', 401],
  ['paddle', 401],
  ['mercadopago', 200],
])('a signature of %s that is an hour old gets %i', async (provider, status) => {
  const { post } = await receiving(provider);
  expect((await post({ event_id: 1, data: { id: 1 } }, { now: NOW - HOUR })).status).toBe(status);
});

test("Slack's commands and buttons are keyed by their trigger, and get an empty answer", async () => {
  const { post, keys } = await receiving('slack');
  expect(await post('command=%2Fstock&trigger_id=1.2')).toMatchObject({ status: 200, text: '' });
  await post(`payload=${encodeURIComponent('{"type":"block_actions","trigger_id":"3.4"}')}`);
  await post(`payload=${encodeURIComponent('{"type":"view_closed"}')}`);
  expect(await keys()).toEqual(['1.2', '3.4', A_HASH]);
});

test('Mercado Pago may sign the id in lower case', async () => {
  const { send } = await receiving('mercadopago');
  const signed = signedBy('mercadopago', { data: { id: 'ord01a' } }, { now: NOW });
  expect((await send({ ...signed, body: '{"data":{"id":"ORD01A"}}', query: 'data.id=ORD01A' })).status).toBe(200);
});

describe('senders that sign the address', () => {
  test.each(['square', 'twilio'])('%s: a refusal names the address, and `url` gives another', async (provider) => {
    const url = 'https://proxy.example.com/in';
    const refused = await (await receiving(provider)).post('event_id=1', { url });
    expect(refused).toMatchObject({ status: 401, text: expect.stringContaining(HOOK_URL) });
    expect((await (await receiving(provider, { url })).post('event_id=1', { url })).status).toBe(200);
  });

  test('Twilio gets empty TwiML, and each status of a message is an event', async () => {
    const { post, keys } = await receiving('twilio');
    const answer = await post('MessageSid=SM1&MessageStatus=sent');
    expect(answer).toEqual({ status: 200, type: 'text/xml', text: '<Response/>' });
    await post('MessageSid=SM1&MessageStatus=delivered', { url: 'https://hooks.example.com:443/hooks/shop' });
    expect(await keys()).toHaveLength(2);
  });

  test("Twilio's GET is stored as a form, and its signature vouches for no body", async () => {
    const { send, payloads } = await receiving('twilio');
    const query = 'CallSid=CA1&CallStatus=ringing';
    const { headers } = signedBy('twilio', '', { now: NOW, url: `${HOOK_URL}?${query}` });
    const json = { ...headers, 'content-type': 'application/json' };
    expect((await send({ query, headers: json, body: '{"CallSid":"CA2"}' })).status).toBe(401);
    expect((await send({ method: 'GET', query, headers })).status).toBe(200);
    expect(await payloads()).toEqual([{ CallSid: 'CA1', CallStatus: 'ringing' }]);
  });
});
