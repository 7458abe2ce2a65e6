import type { Answer, Seen } from '../support/http.ts';

const MOST_RECORD_BYTES = 10_000;
const refusal = (status: number, message: string) => ({ status, body: { message, status } });

/** Algolia's search API. A write is only queued: it takes effect once its task has been asked after `slowness` times. */
export function fakeAlgolia() {
  const indexes = new Map<string, Map<string, object>>();
  const queue = [];
  let lastTaskId = 1_700_000_000;
  const fake = {
    answer,
    indexes,
    apiKey: 'algolia-key',
    slowness: 0,
    settings: { attributesToRetrieve: ['*'], customRanking: [], unretrievableAttributes: [] },
    /** The key's rights beyond writing and reading records. */
    rights: [],
    records: (name = 'products') => [...(indexes.get(name)?.values() ?? [])],
  };

  function apply({ name, requests }) {
    const index = indexes.get(name) ?? indexes.set(name, new Map()).get(name);
    for (const { action, body } of requests) {
      const id = action === 'addObject' ? `${Math.random()}` : body.objectID;
      if (action === 'deleteObject') index.delete(id);
      else index.set(id, { ...(action === 'partialUpdateObject' && index.get(id)), ...body, objectID: id });
    }
  }

  function batch(name: string, requests) {
    for (const [position, { body }] of requests.entries()) {
      const size = Buffer.byteLength(JSON.stringify(body));
      if (size <= MOST_RECORD_BYTES) continue;
      const which = `Record at the position ${position} objectID=${body.objectID}`;
      return refusal(400, `${which} is too big size=${size}/${MOST_RECORD_BYTES} bytes.`);
    }
    queue.push({ id: ++lastTaskId, name, requests, asked: 0 });
    return { body: { taskID: lastTaskId, objectIDs: requests.map(({ body }) => body.objectID) } };
  }

  function task(id: number) {
    const waiting = queue.find((each) => each.id === id);
    if (waiting && waiting.asked++ < fake.slowness) return { body: { status: 'notPublished' } };
    while (queue[0]?.id <= id) apply(queue.shift());
    return { body: { status: 'published' } };
  }

  function shown(record, asked = fake.settings.attributesToRetrieve) {
    const { customRanking, unretrievableAttributes } = fake.settings;
    const hidden = fake.rights.includes('seeUnretrievableAttributes') ? [] : unretrievableAttributes;
    const isAsked = (name) => asked.includes(name) || (asked.includes('*') && !customRanking.includes(`desc(${name})`));
    const isShown = ([name]) => name === 'objectID' || (isAsked(name) && !hidden.includes(name));
    return record ? Object.fromEntries(Object.entries(record).filter(isShown)) : null;
  }

  function browse(name: string, { hitsPerPage = 1000, cursor = '', attributesToRetrieve }) {
    const start = Number(atob(cursor));
    const end = start + Math.min(hitsPerPage, 1000);
    const all = fake.records(name);
    const hits = all.slice(start, end).map((record) => shown(record, attributesToRetrieve));
    return { body: { hits, ...(end < all.length && { cursor: btoa(String(end)) }) } };
  }

  function answer({ method, url, headers, text }: Seen): Answer {
    if (headers['x-algolia-application-id'] !== 'APP1' || headers['x-algolia-api-key'] !== fake.apiKey) {
      return refusal(403, 'Invalid Application-ID or API key');
    }
    const [, name, action, id] =
      /^\/1\/indexes\/([^/]+)\/(\w+)(?:\/(\d+))?$/.exec(url.pathname)?.map((part) => decodeURIComponent(part)) ?? [];
    const body = text ? JSON.parse(text) : {};
    if (method === 'POST' && action === 'batch') return batch(name, body.requests);
    if (method === 'GET' && action === 'task') return task(Number(id));
    if (method === 'GET' && action === 'settings') {
      return fake.rights.includes('settings')
        ? { body: fake.settings }
        : refusal(403, 'Method not allowed with this API key');
    }
    if (method !== 'POST' || !['browse', 'objects'].includes(action)) return refusal(404, 'Path not supported');
    const wanted = action === 'browse' ? name : body.requests[0].indexName;
    if (!indexes.has(wanted)) return refusal(404, `Index ${wanted} does not exist`);
    if (action === 'browse') return browse(name, body);
    const find = ({ objectID, attributesToRetrieve }) => shown(indexes.get(wanted).get(objectID), attributesToRetrieve);
    return { body: { results: body.requests.map(find) } };
  }

  return fake;
}
