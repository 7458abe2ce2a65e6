import { serveHttp } from '../support/http.ts';

/** An ntfy server. `fault` makes it refuse, or store a message and lose the reply. */
export async function fakeNtfy({ token = undefined, canRead = true } = {}) {
  const fake = { messages: [], fault: undefined as undefined | 'down' | 'lose reply' };
  const server = await serveHttp(({ method, url, headers, body, text }, response) => {
    if (fake.fault === 'down') return { status: 502 };
    if (token && headers.authorization !== `Bearer ${token}`) return { status: 401, body: { code: 40101 } };
    if (url.pathname === '/v1/account') return { body: { role: 'user' } };
    const topic = url.pathname.split('/')[1];
    if (method === 'GET') {
      if (!canRead) return { status: 403, body: { code: 40301 } };
      const found = fake.messages.filter((m) => m.topic === topic && m.tags.includes(url.searchParams.get('tags')));
      return { body: found.map((message) => `${JSON.stringify(message)}\n`).join('') };
    }
    if (body.length > 8192) return { status: 413, body: { code: 41303 } };
    const title = Buffer.from(headers.title ?? '', 'latin1').toString();
    const message = topic
      ? { topic, title, message: text, priority: Number(headers.priority), tags: headers.tags?.split(',') ?? [] }
      : JSON.parse(text);
    if (Buffer.byteLength(message.message) >= 4096) return { status: 400, body: { code: 40014 } };
    fake.messages.push({ id: `m${fake.messages.length}`, event: 'message', ...message });
    if (fake.fault !== 'lose reply') return { body: fake.messages.at(-1) };
    response.destroy();
    return 'hang';
  });
  return Object.assign(fake, server);
}
