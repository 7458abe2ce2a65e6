import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

/** Each takes one rule out of the product, by replacing a piece of one file's source as it is loaded. */
export const RULES: Record<string, { file: string; piece: string; becomes: string }> = {
  'doubt-is-checked': {
    file: 'core/doubt.ts',
    piece: "if (!doubt || idempotency === 'upsert') return 'send';",
    becomes: "return 'send';",
  },
};

/** Call it before the product is imported. Gives a check that the file has been loaded since. */
export function undo(name: string): () => void {
  const rule = RULES[name];
  if (!rule) throw new Error(`--undo takes one of: ${Object.keys(RULES).join(', ')}.`);
  const file = new URL(`../../src/${rule.file}`, import.meta.url);
  const parts = readFileSync(file, 'utf8').split(rule.piece);
  if (parts.length !== 2) throw new Error(`src/${rule.file} no longer has this exactly once: ${rule.piece}`);
  let isUndone = false;
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      if (url !== file.href) return loaded;
      isUndone = true;
      return { ...loaded, source: parts.join(rule.becomes) };
    },
  });
  return () => {
    if (!isUndone) throw new Error(`src/${rule.file} was not loaded, so the rule is still in force.`);
  };
}
