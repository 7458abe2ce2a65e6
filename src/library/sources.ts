import { createRole } from '../connectors/registry.ts';
import { OptionsError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { parseOptions } from '../core/schema.ts';
import { keyFieldsOf } from '../engine/key-fields.ts';
import type { Source } from '../engine/model.ts';
import type { OwnEngine } from './engine.ts';
import { buildReader } from './roles.ts';
import { mistake, sourceSchema } from './schemas.ts';

export async function buildSource(engine: OwnEngine, name: string, given: unknown): Promise<Source> {
  const path = ['sources', name];
  const { webhook, fetch, list, silence } = parseOptions(sourceSchema, given, path);
  if (!webhook && list === undefined) throw mistake(path, 'A source needs `webhook`, `list` or both.');
  const keyFields = () => keyFieldsOf([...engine.flows.values()].filter((flow) => flow.source?.name === name));
  const hookUrl = () => `${engine.publicUrl}/hooks/${encodeURIComponent(name)}`;
  const context = { ...engine.contextFor(`source:${name}`), keyFields, hookUrl };
  const source: Source = { name, maxBodyBytes: 0, retriesForMs: 0, silenceMs: silence };

  if (webhook) {
    const { provider, maxBody, retriesFor, ...options } = webhook;
    const wanted = {
      connector: provider,
      role: 'sender',
      options,
      path: [...path, 'webhook'],
      own: engine.connectors,
    } as const;
    const sender = await createRole(wanted, context).catch((error: unknown) => {
      const [first] = error instanceof OptionsError ? error.mistakes : [];
      throw first?.kind === 'unknown-connector'
        ? mistake([...first.path, 'provider'], `There is no provider "${provider}".`, first.hint)
        : error;
    });
    Object.assign(source, { provider, sender, maxBodyBytes: maxBody, retriesForMs: retriesFor ?? sender.retriesForMs });
  }
  if (fetch) {
    if (!webhook) throw mistake([...path, 'fetch'], '`fetch` reads the record that a webhook names.', 'Add `webhook`.');
    source.fetchFlow = await (await import('./fetching.ts')).buildFetchFlow(engine, source, fetch);
  }
  if (list !== undefined) {
    source.reader = await buildReader(engine, list, [...path, 'list'], context, ['poll']);
    source.poll = isRecord(list) ? list.poll : undefined;
  }
  return source;
}
