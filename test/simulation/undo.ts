import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

/** Each takes one rule out of the product, by replacing a piece of one file's source as it is loaded. */
export const RULES: Record<string, { file: string; piece: string; becomes: string }> = {
  'presence-is-remembered': {
    file: 'recovery/reconcile/presences.ts',
    piece: 'if (found.length === 0 ||',
    becomes: 'if (true ||',
  },
  'absence-needs-proof': {
    file: 'core/ledger.ts',
    piece: 'return Math.max(quietUntil, lastSentAt === undefined ? 0 : lastSentAt + readLagMs);',
    becomes: 'return 0;',
  },
  'doubt-keeps-its-terms': {
    file: 'core/ledger.ts',
    piece: 'terms = termsOf(destination) } = progress;',
    becomes: 'terms = termsOf(destination) } = { ...progress, terms: undefined };',
  },
  'a-record-has-one-flow': {
    file: 'engine/ledger/own-records.ts',
    piece: 'if (neighbours.length === 0 ||',
    becomes: 'if (true ||',
  },
  'flows-share-versions': {
    file: 'store/ops/shared-keys.ts',
    piece: 'return version !== undefined && newest &&',
    becomes: 'return false &&',
  },
  'a-difference-stays-open': {
    file: 'recovery/findings.ts',
    piece: 'kind !== UNREAD && unattended > 0',
    becomes: 'false',
  },
  'latest-is-compared-whole': {
    file: 'recovery/reconcile/index.ts',
    piece: "flow.policy.mode === 'latest' ? ({} as Window) : asked",
    becomes: 'asked',
  },
  'delivered-stays-expected': {
    file: 'recovery/reconcile/read-source.ts',
    piece: 'if (item && isTaken(each.key))',
    becomes: 'if (false)',
  },
  'the-mapping-is-no-witness': {
    file: 'recovery/reconcile/expected.ts',
    piece: 'flow.transform !== undefined || comparer.hasExpectations;',
    becomes: 'false;',
  },
  'a-new-key-is-carried-through': {
    file: 'engine/ledger/config-changes.ts',
    piece: 'await store.rekey(flow.name, changes);',
    becomes: ';',
  },
};

/** Throws if the piece is not there. */
export function sourceWithout(name: string): { file: URL; source: string } {
  const rule = RULES[name];
  if (!rule) throw new Error(`--undo takes one of: ${Object.keys(RULES).join(', ')}.`);
  const file = new URL(`../../src/${rule.file}`, import.meta.url);
  const parts = readFileSync(file, 'utf8').split(rule.piece);
  if (parts.length !== 2) throw new Error(`src/${rule.file} no longer has this exactly once: ${rule.piece}`);
  return { file, source: parts.join(rule.becomes) };
}

/** Call it before the product is imported. Gives a check that the file has been loaded since. */
export function undo(name: string): () => void {
  const { file, source } = sourceWithout(name);
  let isUndone = false;
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      if (url !== file.href) return loaded;
      isUndone = true;
      return { ...loaded, source };
    },
  });
  return () => {
    if (!isUndone) throw new Error(`${file.pathname} was not loaded, so the rule is still in force.`);
  };
}
