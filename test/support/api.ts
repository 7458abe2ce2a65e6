import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished } from 'vitest';
import { serveHttp } from './http.ts';
import { scratchDir } from './scratch.ts';
import { TOKENS, startShop } from './shop.ts';

export const FLOW = '/api/flows/invoices';

let described;

async function describedBy(url: string, headers) {
  const document = await (await fetch(`${url}/api/openapi.json`, { headers })).json();
  return { paths: document.paths, ajv: new Ajv2020({ strict: false }).addSchema(document, 'api') };
}

/** Calls the API, and fails the test on a JSON answer that the OpenAPI document describes otherwise. */
export function apiClient(url: string, token = TOKENS.operator) {
  const authorization = `Bearer ${token}`;

  async function checkAnswer(method: string, path: string, status: number, json: unknown) {
    const { paths, ajv } = await (described ??= describedBy(url, { authorization }));
    const fits = (template) => new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`).test(path);
    const template = Object.keys(paths).find((each) => fits(each) && paths[each][method]);
    if (!template) return;
    const place = [template, method, 'responses', status === 200 ? 200 : '4XX', 'content', 'application/json'];
    const pointer = place.map((step) => encodeURIComponent(String(step).replaceAll('/', '~1'))).join('/');
    const validate = ajv.getSchema(`api#/paths/${pointer}/schema`);
    expect(validate(json) ? [] : validate.errors, `${method} ${path}`).toEqual([]);
  }

  async function call(method, path, body?, type = 'application/json') {
    const isForm = body instanceof FormData;
    const response = await fetch(url + path, {
      method,
      headers: { authorization, ...(!isForm && { 'content-type': type }) },
      body: typeof body === 'object' && !isForm ? JSON.stringify(body) : body,
    });
    const { status, headers } = response;
    const text = await response.text();
    const json = headers.get('content-type').startsWith('application/json;') ? JSON.parse(text) : undefined;
    if (json) await checkAnswer(method.toLowerCase(), path, status, json);
    return { status, headers, text, json };
  }
  const get = async (path) => (await call('GET', path)).json;
  const post = async (path, body = {}) => (await call('POST', path, body)).json;
  return { call, get, post };
}

/** The shop of `startShop`, with a client of its API. */
export async function startApi(more = {}, baseDir = scratchDir()) {
  const shop = await startShop(serveHttp, baseDir, more);
  onTestFinished(() => shop.app.stop({ grace: '0s' }));
  return { ...shop, ...apiClient(shop.url) };
}
