import { type Mistake, type OptionPath, OptionsError } from '../core/errors.ts';
import { valueAt } from '../core/expression.ts';
import { unknownSetting } from '../core/schema.ts';
import { likelyMeant } from '../core/suggest.ts';
import { destinationSchema, flowSchema, rootSchema, sourceSchema } from '../library/schemas.ts';

const SECTIONS = { sources: sourceSchema, destinations: destinationSchema, flows: flowSchema };

const sectionOf = ([first]: OptionPath) => Object.entries(SECTIONS).find(([name]) => name === first)?.[1];

/** Moving a setting can give a valid config that means something else, so this says what it would mean there. */
function namesake(owner: OptionPath, name: string, options: unknown): string | undefined {
  if (valueAt(options, [...owner.map(String), name]) !== undefined) return undefined;
  const [place, reach] =
    owner.length > 0
      ? [`directly under ${owner.join('.')}`, `all of "${owner.at(-1)}"`]
      : ['at the top level', 'the whole config'];
  return `There is a setting "${name}" ${place}, but there it applies to ${reach}. Look it up in docs/config.md, and move it only if that is what you mean. Move the whole line to below the group that it is in, since changing its indentation alone can take other lines along.`;
}

function hintFor({ path, kind, hint, meant }: Mistake, options: unknown): string | undefined {
  const name = String(path.at(-1));
  const isFlat = path.length === 2 && kind === 'no-group';
  if (isFlat && (Object.hasOwn(sectionOf(path)?.shape ?? {}, name) || Object.hasOwn(rootSchema.shape, name)))
    return `"${name}" stands where a name is expected. Check its indentation.`;
  if (kind !== 'unknown-setting') return hint;
  if (path.length > 3 && Object.hasOwn(sectionOf(path)?.shape ?? {}, name))
    return namesake(path.slice(0, 2), name, options) ?? hint;
  if (path.length > 1 && Object.hasOwn(rootSchema.shape, name) && meant === undefined)
    return namesake([], name, options) ?? hint;
  if (path.length === 3 && path[0] === 'sources' && ['provider', 'secret'].includes(name))
    return 'It belongs under `webhook`.';
  if (path.length === 3 && path[0] === 'destinations' && ['url', 'auth', 'headers'].includes(name))
    return 'It belongs under the name of a connector, such as `http`.';
  return hint;
}

/** `webhook` takes any name until its provider is known, so a mistyped `provider` shows only as a missing one. */
function blameTypo(mistake: Mistake, options: unknown): Mistake {
  const { path, kind } = mistake;
  if (kind !== 'required' || path.slice(2).join('.') !== 'webhook.provider') return mistake;
  const webhook = path.slice(0, -1);

  const names = Object.keys(valueAt(options, webhook.map(String)) as object);
  const typo = names.find((name) => likelyMeant(name, ['provider']));
  return typo ? unknownSetting([...webhook, typo], ['provider']) : mistake;
}

/** Better hints for a real setting that is at the wrong depth, or hidden by a typo. */
export function withHints(error: unknown, options: unknown): unknown {
  if (!(error instanceof OptionsError)) return error;
  return new OptionsError(
    error.mistakes.map((mistake) => blameTypo({ ...mistake, hint: hintFor(mistake, options) }, options)),
  );
}
