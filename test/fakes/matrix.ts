import { serveHttp } from '../support/http.ts';

/** A homeserver with one room, which posts each transaction id once. */
export async function fakeMatrix({ room = '!ops:example.org', token = 'syt_matrix_token' } = {}) {
  const fake = { room, token, messages: [], fault: undefined as undefined | 'down' | 'lose reply' };
  const transactions = new Map();
  const server = await serveHttp(({ method, url, headers, text }, response) => {
    if (fake.fault === 'down') return { status: 502 };
    if (headers.authorization !== `Bearer ${token}`) return { status: 401, body: { errcode: 'M_UNKNOWN_TOKEN' } };
    if (url.pathname === '/_matrix/client/v3/joined_rooms') return { body: { joined_rooms: [room] } };
    const [, roomId, id] =
      /^\/_matrix\/client\/v3\/rooms\/(.+)\/send\/m\.room\.message\/(.+)$/.exec(url.pathname) ?? [];
    if (method !== 'PUT' || !id) return { status: 404, body: { errcode: 'M_UNRECOGNIZED' } };
    if (decodeURIComponent(roomId) !== room) return { status: 403, body: { errcode: 'M_FORBIDDEN' } };
    if (!transactions.has(id)) transactions.set(id, `$event${fake.messages.push(JSON.parse(text))}`);
    if (fake.fault !== 'lose reply') return { body: { event_id: transactions.get(id) } };
    response.destroy();
    return 'hang';
  });
  return Object.assign(fake, server);
}
