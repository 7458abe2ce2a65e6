import { z } from 'zod';
import type { Headers } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import { FORM_TYPE } from '../../core/form.ts';
import type { Api } from '../../core/ports/api.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import { ESCAPES, type Escape } from '../../core/query-language.ts';
import { readText } from '../../core/schema.ts';
import { compileHeader, compileUrl, type Scope, type Template, type UrlTemplate } from '../../core/template.ts';
import type { Rate } from '../../core/units.ts';
import { authOptions, credentialsOf, requestHeaderName } from '../../io/http-auth.ts';

/** An address as it was written: in full, or as a path below that of an API. */
export interface Address {
  text: string;
  names: readonly string[];
}

const isPath = (text: string) => text.startsWith('/');

export function urlOption(names: readonly string[]) {
  return readText((given): Address => {
    const text = given.trim();
    compileUrl(isPath(text) ? `https://api.example${text}` : text, names);
    return { text, names };
  }, 'Write a full address, starting with https:// or http://.');
}

export function methodOption<const Method extends string>(methods: readonly [Method, ...Method[]]) {
  const inCapitals = (given: unknown) => (typeof given === 'string' ? given.toUpperCase() : given);
  return z.preprocess<unknown, z.ZodEnum<{ [Name in Method]: Name }>, string>(inCapitals, z.enum(methods));
}

/** The options that every role has. `names` are the placeholders that it fills in. */
export function endpointOptions(names: readonly string[]) {
  const value = readText((text) => compileHeader(text, names), 'Write the value of the header as text, in quotes.');
  return {
    api: z.string().optional(),
    url: urlOption(names),
    headers: z.record(requestHeaderName, value).default({}),
    auth: authOptions.optional(),
    escape: z.enum(ESCAPES).optional(),
    encode: z.literal('form').optional(),
  };
}

export type EndpointOptions = z.output<z.ZodObject<ReturnType<typeof endpointOptions>>>;

export interface Endpoint {
  http: Api['http'];
  check?: Api['check'];
  /** The limit of its API. */
  rate: Rate | undefined;
  escape: Escape | undefined;
  /** Bodies go out as forms. */
  sendsForms: boolean;
  address: UrlTemplate;
  /** Compiles another address that gets the same credentials. */
  locate(address: Address): UrlTemplate;
  /** The placeholders in the address and the headers. */
  uses: readonly string[];
  url(scope: Scope): URL;
  /** The user's headers, with the credentials. */
  headers(scope: Scope): Readonly<Headers>;
}

function apiOf({ api: name, auth }: EndpointOptions, context: ConnectorContext): Api | undefined {
  if (name === undefined) return undefined;
  if (!context.apis) throw new RefloatError('unknown_api', '`api` cannot be used here.');
  if (auth) {
    throw new RefloatError('two_credentials', 'Both `api` and `auth` are given.', {
      hint: `Move \`auth\` to apis.${name}.`,
    });
  }
  return context.apis.named(name, context.http);
}

/** The path goes after the API's own, and both keep their queries. */
export function fullAddress(text: string, apiUrl: string | undefined): string {
  if (!isPath(text)) return text;
  if (apiUrl === undefined) {
    throw new RefloatError('invalid_template', `The address ${text} is only a path.`, {
      hint: 'Write a full address, starting with https:// or http://, or name one of the `apis` with `api`.',
    });
  }
  const { origin, pathname, search } = new URL(apiUrl);
  const query = search && (text.includes('?') ? `&${search.slice(1)}` : search);
  return origin + pathname.replace(/\/+$/, '') + text + query;
}

export function createEndpoint(options: EndpointOptions, context: ConnectorContext): Endpoint {
  const api = apiOf(options, context);
  const escape = options.escape ?? api?.escape;
  const locate = ({ text, names }: Address) => compileUrl(fullAddress(text, api?.url), names, escape);
  const address = locate(options.url);
  if (api && address.base.origin !== new URL(api.url).origin) {
    throw new RefloatError('foreign_link', `This address is on another host than apis.${options.api}.`, {
      hint: 'Its credential goes only to its own host. Write a path, such as /invoices.',
    });
  }
  const credentials = api ?? credentialsOf(options.auth, address.base, context);
  const fixed: Headers = { ...api?.headers };
  const varying: [string, Template<string>][] = [];
  for (const [name, template] of Object.entries(options.headers)) {
    if (template.uses.length > 0) varying.push([name, template]);
    else fixed[name] = template.render({});
  }
  if (!api) Object.assign(fixed, credentials.headers);
  // Whatever its name, a header such as X-Auth may be a credential.
  for (const [name, value] of Object.entries(fixed)) if (/auth|key/.test(name)) context.conceal(value);

  function headers(scope: Scope): Readonly<Headers> {
    if (varying.length === 0) return fixed;
    const rendered = { ...fixed };
    for (const [name, template] of varying) rendered[name] = template.render(scope);
    return rendered;
  }

  return {
    http: credentials.http,
    check: credentials.check,
    rate: api?.rate,
    escape,
    sendsForms: options.encode === 'form' || (fixed['content-type']?.toLowerCase().startsWith(FORM_TYPE) ?? false),
    address,
    locate,
    uses: [...address.uses, ...varying.flatMap(([, template]) => template.uses)],
    url: (scope) => address.render(scope),
    headers,
  };
}

/** An address that a reply names, or undefined if credentials meant for `from` must not go there. */
export function sameOrigin(target: string, from: URL): URL | undefined {
  const url = URL.canParse(target, from.href) ? new URL(target, from) : undefined;
  return url?.origin === from.origin ? url : undefined;
}
