import type { Expression } from '../core/expression.ts';
import { say, type Text } from '../core/sentences/index.ts';

/** The names that a flow's expressions see. */
const EVENT_FIELDS = ['body', 'headers', 'query', 'lookups', 'after'];

/** Finds a name that would always be missing, such as `id` for `body.id`. */
export function strayName({ text, paths }: Expression): { message: Text; hint: Text } | undefined {
  const roots = paths.flatMap((steps) => steps[0] ?? []);
  const name = roots.find((root) => !EVENT_FIELDS.includes(root));
  if (text === 'hash' || name === undefined) return undefined;
  const isAlone = !roots.some((root) => EVENT_FIELDS.includes(root));
  // After `[` or a dot and a bracket, a name is read from whatever stands before.
  if (!isAlone && /\[|\.\s*[({$]|[\w`)]\s*\{|[|^]/.test(text)) return undefined;
  const hint = isAlone
    ? say('expression.meantBody', { path: paths[0]?.join('.') ?? '' })
    : say('expression.quoteText', { name });
  return { message: say('expression.strayName', { name }), hint };
}
