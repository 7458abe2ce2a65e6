import { type Body, bodyText, type Headers } from '../core/body.ts';
import { CONCEALED } from '../core/concealer.ts';
import { unpack } from '../core/content.ts';
import { SECRET_NAME } from '../core/secrets.ts';
import type { Preview } from '../engine/preview.ts';
import type { ShownRequest } from './types.ts';

type Redact = (text: string) => string;

/** By name too, since a short password is not looked for in text, and a signature is made for each request. */
const isCredential = (name: string) => SECRET_NAME.test(name) || /(^|-)auth(-|$)/.test(name);

function shownHeaders(headers: Readonly<Headers>, redact: Redact): Headers {
  const shown = Object.entries(headers).map(([name, value]) => {
    const scheme = /^(bearer|basic) /i.exec(value)?.[0] ?? '';
    return [name, isCredential(name) ? scheme + CONCEALED : redact(value)] as const;
  });
  return Object.fromEntries(shown);
}

function shownUrl(url: string | URL, redact: Redact): string {
  const { origin, pathname, search } = new URL(url);
  const query = search.replace(/(?<=[?&])([^=&]+)=[^&]*/g, (pair, name: string) =>
    isCredential(name) ? `${name}=${CONCEALED}` : pair,
  );
  return redact(origin + pathname + query);
}

/** A compressed body goes out as it came, and is shown unpacked. */
export function readableBody(body: Body, headers: Readonly<Headers>): string {
  try {
    return bodyText(unpack(body, headers));
  } catch {
    return bodyText(body);
  }
}

export function shownRequest({ request, ...payload }: Preview, redact: Redact): ShownRequest {
  const { body = '', headers = {} } = request ?? payload;
  return {
    method: request?.method ?? null,
    url: request ? shownUrl(request.url, redact) : null,
    headers: shownHeaders(headers, redact),
    body: redact(readableBody(body, headers)),
  };
}
