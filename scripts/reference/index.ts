import { format, resolveConfig } from 'prettier';
import { commandsPage } from './commands.ts';
import { configSchema } from './json-schema.ts';

export const GENERATED: Record<string, () => Promise<string>> = {
  'refloat.schema.json': async () => JSON.stringify(await configSchema()),
  'docs/commands.md': commandsPage,
};

/** The text that the file at `path` should have. */
export async function generate(path: string): Promise<string> {
  return format(await GENERATED[path](), { ...(await resolveConfig(path)), filepath: path });
}
