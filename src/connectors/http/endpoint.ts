import { z } from 'zod';
import type { Headers } from '../../core/body.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import { readText } from '../../core/schema.ts';
import { type Scope, type Template, compileHeader, compileUrl } from '../../core/template.ts';
import { type Credentials, authOptions, credentialsOf, requestHeaderName } from '../../io/http-auth.ts';

export function urlOption(names: readonly string[]) {
  return readText((text) => compileUrl(text, names), 'Write a full address, starting with https:// or http://.');
}

export function methodOption<const Method extends string>(methods: readonly [Method, ...Method[]]) {
  const inCapitals = (given: unknown) => (typeof given === 'string' ? given.toUpperCase() : given);
  return z.preprocess<unknown, z.ZodEnum<{ [Name in Method]: Name }>, string>(inCapitals, z.enum(methods));
}

/** The options that every role has. `names` are the placeholders that it fills in. */
export function endpointOptions(names: readonly string[]) {
  const value = readText((text) => compileHeader(text, names), 'Write the value of the header as text, in quotes.');
  return {
    url: urlOption(names),
    headers: z.record(requestHeaderName, value).default({}),
    auth: authOptions.optional(),
  };
}

export type EndpointOptions = z.output<z.ZodObject<ReturnType<typeof endpointOptions>>>;

export interface Endpoint extends Omit<Credentials, 'headers'> {
  /** The placeholders in the address and the headers. */
  uses: readonly string[];
  url(scope: Scope): URL;
  /** The user's headers, with the credentials. */
  headers(scope: Scope): Readonly<Headers>;
}

export function createEndpoint(options: EndpointOptions, context: ConnectorContext): Endpoint {
  const credentials = credentialsOf(options.auth, options.url.base, context);
  const fixed: Headers = {};
  const varying: [string, Template<string>][] = [];
  for (const [name, template] of Object.entries(options.headers)) {
    if (template.uses.length > 0) varying.push([name, template]);
    else fixed[name] = template.render({});
  }
  Object.assign(fixed, credentials.headers);
  // Whatever its name, a header such as X-Auth may be a credential.
  for (const [name, value] of Object.entries(fixed)) if (/auth|key/.test(name)) context.conceal(value);

  function headers(scope: Scope): Readonly<Headers> {
    if (varying.length === 0) return fixed;
    const rendered = { ...fixed };
    for (const [name, template] of varying) rendered[name] = template.render(scope);
    return rendered;
  }

  const uses = [...options.url.uses, ...varying.flatMap(([, template]) => template.uses)];
  return { ...credentials, uses, url: (scope) => options.url.render(scope), headers };
}

/** An address that a reply names, or undefined if credentials meant for `from` must not go there. */
export function sameOrigin(target: string, from: URL): URL | undefined {
  const url = URL.canParse(target, from.href) ? new URL(target, from) : undefined;
  return url?.origin === from.origin ? url : undefined;
}
