import { stringify } from 'yaml';
import { type Draft, DRAFT_SETTINGS } from '../types.ts';

/** An expression of a config file as a draft has it: with its variables still named, and nothing escaped. */
export const unescaped = (written: string) => written.replaceAll('$${', () => '${');

/** JSONata's own `${…}` is escaped for the config file, and a variable that the file had stays one. */
function escaped(text: string, written: string): string {
  const variables: string[] = written.match(/(?<!\$)\$\{[^{}]*\}/g) ?? [];
  return text.replace(/\$\{(?:[^{}]*\})?/g, (found) => (variables.includes(found) ? found : `$${found}`));
}

/** What to put into the config file. `fixed` are the settings that a new flow needs beside the draft's. */
export function yamlOf(flow: string, draft: Draft, written: Draft, fixed: object = {}): string {
  const settings: Record<string, unknown> = { ...fixed };
  for (const setting of DRAFT_SETTINGS) {
    const text = draft[setting]?.trim();
    if (text) settings[setting] = escaped(text, written[setting] ?? '');
  }
  if (Object.keys(settings).length === 0) return '';
  return stringify({ flows: { [flow]: settings } }, { lineWidth: 0, singleQuote: true });
}
