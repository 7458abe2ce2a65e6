// The options are parsed section by section as connectors load, so no one zod schema holds the whole file. This
// joins them in the way that src/library does. It checks names and types; `refloat check` checks the rest.
import { z } from 'zod';
import { apiSchema } from '../../src/apis/options.ts';
import { connectorsWith, loadRole } from '../../src/connectors/registry.ts';
import type { Roles } from '../../src/core/ports/connector.ts';
import { options as heartbeatSchema } from '../../src/doctor/alerts/heartbeat.ts';
import { scheduledAuditOptions } from '../../src/doctor/audit/scheduled.ts';
import { fallbackSchema, lookupSchema, preloadSchema } from '../../src/engine/lookups/options.ts';
import { schema as guardSchema } from '../../src/guard/options.ts';
import { destinationSchema, flowSchema, rootSchema, sourceSchema } from '../../src/library/schemas.ts';
import { pollSchema, reconcileSchema } from '../../src/recovery/settings.ts';
import { relayOptions } from '../../src/relay/options.ts';
import { accessSchema } from '../../src/server/admin/members.ts';

type Json = z.core.JSONSchema.JSONSchema;
type Properties = Record<string, Json>;

const TEXT: Json = { type: 'string' };
const VARIABLE: Json = { $ref: '#/definitions/variable' };
const MODULE: Json = { type: 'string', pattern: '\\.[cm]?[jt]s(#\\w+)?$', description: './file.js or ./file.js#name' };

function replace(json: Json, by: Json): void {
  const kept = json.default === undefined ? {} : { default: json.default };
  for (const name of Object.keys(json)) delete json[name];
  Object.assign(json, by, kept);
}

/** What else a setting takes, going by the form that its `z.preprocess` makes of it. */
function shorthandOf(json: Json): Json | undefined {
  if (json.type === 'object') return TEXT;
  if (json.enum) return { enum: json.enum.map((choice) => String(choice).toLowerCase()) };
  return json.items as Json | undefined;
}

function convert(schema: z.ZodType): Json {
  const { $schema, ...json } = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-07',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // A variable may stand anywhere in a text.
      for (const name of ['format', 'pattern', 'minLength', 'propertyNames', 'allOf']) delete jsonSchema[name];
      const { def } = zodSchema._zod;
      const own = { ...jsonSchema };
      if (def.type === 'custom') replace(jsonSchema, MODULE);
      if (def.type === 'enum' || def.type === 'number') replace(jsonSchema, { anyOf: [own, VARIABLE] });
      if (def.type !== 'pipe' || def.in._zod.def.type !== 'transform') return;
      const shorthand = shorthandOf(own.anyOf?.[0] ?? own);
      if (shorthand) replace(jsonSchema, { anyOf: [own, shorthand] });
    },
  });
  return json;
}

const propertiesOf = (schema: z.ZodType) => convert(schema).properties as Properties;
const group = (properties: Properties): Json => ({ type: 'object', properties, additionalProperties: false });
const named = (each: Json): Json => ({ type: ['object', 'null'], additionalProperties: each });
const either = (...anyOf: Json[]): Json => ({ anyOf });
const ref = (name: string): Json => ({ $ref: `#/definitions/${name}` });

export async function configSchema(): Promise<Json> {
  const definitions: Properties = { variable: { type: 'string', pattern: '\\$\\{' } };

  async function optionsOf(role: keyof Roles): Promise<[string, Json][]> {
    const names = await connectorsWith(role);
    return Promise.all(
      names.map(async (name) => [name, convert((await loadRole(name, role)).options)] as [string, Json]),
    );
  }

  /** One property for each connector that has the role. */
  async function connectors(role: keyof Roles): Promise<Properties> {
    const entries = (await optionsOf(role)).map(([name, json]) => {
      definitions[`${name}.${role}`] =
        json.type === 'object' && !json.required ? { ...json, type: ['object', 'null'] } : json;
      return [name, ref(`${name}.${role}`)];
    });
    return Object.fromEntries(entries);
  }

  const source = propertiesOf(sourceSchema);
  const common = source.webhook.properties as Properties;
  const senders = await optionsOf('sender');
  const webhook: Json = {
    type: 'object',
    required: ['provider'],
    properties: { ...common, provider: either({ enum: senders.map(([name]) => name) }, VARIABLE) },
    allOf: senders.map(([name, json]) => ({
      if: { required: ['provider'], properties: { provider: { const: name } } },
      then: {
        ...json,
        properties: { ...Object.fromEntries(Object.keys(common).map((each) => [each, {}])), ...json.properties },
      },
    })),
  };

  const readers = await connectors('reader');
  const poll = either(TEXT, { const: false }, convert(pollSchema));
  definitions.find = either(group(await connectors('finder')), MODULE, { const: 'list' });
  definitions.list = either(group(readers), MODULE);
  const { key: recordKey, ...delivery } = {
    ...propertiesOf(destinationSchema),
    find: ref('find'),
    list: ref('list'),
  } as Properties;
  const fields: Json = { type: ['string', 'array', 'object'] };
  const reconcile = either(
    { type: ['boolean', 'null'] },
    group({ ...propertiesOf(reconcileSchema), compare: fields, amount: fields }),
  );
  const lookups = await connectors('lookup');
  const lookup = group({
    ...propertiesOf(lookupSchema),
    ...lookups,
    fallback: either(group({ ...propertiesOf(fallbackSchema), ...lookups }), MODULE),
    preload: group({ ...propertiesOf(preloadSchema), ...readers }),
  });
  const guard = group({
    ...propertiesOf(guardSchema),
    metrics: group(await connectors('gauge')),
    services: group({ ...(await connectors('switch')), flows: {} }),
  });

  const root = group({
    ...propertiesOf(rootSchema),
    log: convert(rootSchema.shape.log.unwrap().options[0]),
    apis: named(convert(apiSchema)),
    sources: named(group({ ...source, webhook, list: either(group({ ...readers, read: MODULE, poll }), MODULE) })),
    destinations: named(group({ ...(await connectors('destination')), ...delivery, key: recordKey })),
    flows: named(group({ ...propertiesOf(flowSchema), reconcile, module: MODULE, ...delivery, recordKey })),
    lookups: named(lookup),
    relays: named(convert(relayOptions)),
    alerts: group({ ...(await connectors('notifier')), heartbeat: convert(heartbeatSchema) }),
    audits: named(convert(scheduledAuditOptions)),
    guard: { ...guard, type: ['object', 'null'] },
    access: convert(accessSchema),
    connectors: named(MODULE),
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'refloat.yml',
    // The user's own connectors bring names that cannot be known here.
    if: { type: 'object', required: ['connectors'] },
    else: { ...root, patternProperties: { '^x-': {} } },
    definitions,
  };
}
