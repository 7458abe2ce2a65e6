import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type OptionPath, codeOf, messageOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { suggest } from '../core/suggest.ts';
import { mistake } from '../library/schemas.ts';
import { letModulesImportRefloat } from './own-package.ts';

/** Where `./file.js` or `./file.js#name` may stand for an export of the user's own. `*` is any name. */
const CODE_PLACES = [
  ...['handler', 'batchHandler', 'update', 'poll', 'find', 'list'].flatMap((setting) => [
    `flows.*.${setting}`,
    `destinations.*.${setting}`,
  ]),
  'flows.*.schema',
  'sources.*.list',
  'sources.*.list.read',
  'lookups.*.fetch',
  'lookups.*.fallback',
  'lookups.*.fallback.fetch',
  'lookups.*.preload.read',
  'connectors.*',
].map((place) => place.split('.'));

const MODULE = /^(.+\.[cm]?[jt]s)(?:#(\w+))?$/;

async function load(reference: string, baseDir: string, path: OptionPath): Promise<unknown> {
  const [, file, name = 'default'] = MODULE.exec(reference) ?? [];
  if (!file) throw mistake(path, `"${reference}" does not name a module.`, 'Write ./file.js or ./file.js#name.');
  letModulesImportRefloat();
  let exports: Record<string, unknown>;
  try {
    exports = (await import(pathToFileURL(resolve(baseDir, file)).href)) as Record<string, unknown>;
  } catch (cause) {
    const reason = messageOf(cause).replace(/( imported from |\n).*/s, '');
    const isTypeScript = file.endsWith('ts') && codeOf(cause) === 'ERR_UNKNOWN_FILE_EXTENSION';
    const hint = isTypeScript
      ? 'Node loads TypeScript from 22.18 on. On older ones, name the compiled file.'
      : undefined;
    throw mistake(path, `${file} cannot be loaded: ${reason}`, hint);
  }
  if (name in exports) return exports[name];
  throw mistake(path, `${file} has no export "${name}".`, `Write ${file}#name. ${suggest(name, Object.keys(exports))}`);
}

/** Replaces module references with what they export. A flow's `module` is a whole `flow({…})`, under the YAML's own settings. */
export async function loadModules(options: Record<string, unknown>, baseDir: string): Promise<void> {
  async function walk(holder: unknown, [step, ...rest]: string[], path: OptionPath): Promise<void> {
    if (!isRecord(holder) || step === undefined) return;
    for (const name of step === '*' ? Object.keys(holder) : [step]) {
      const value = holder[name];
      if (rest.length > 0) await walk(value, rest, [...path, name]);
      else if (typeof value === 'string' && (MODULE.test(value) || /^\.\.?\//.test(value)))
        holder[name] = await load(value, baseDir, [...path, name]);
    }
  }
  for (const place of CODE_PLACES) await walk(options, place, []);

  const { flows } = options;
  for (const [name, flow] of Object.entries(isRecord(flows) ? flows : {})) {
    if (!isRecord(flow) || typeof flow.module !== 'string') continue;
    const { module, ...own } = flow;
    const defined = await load(module, baseDir, ['flows', name, 'module']);
    const settings = typeof defined === 'function' ? { handler: defined } : defined;
    if (!isRecord(settings)) throw mistake(['flows', name, 'module'], 'This export is neither a flow nor a handler.');
    (flows as Record<string, unknown>)[name] = { ...settings, ...own };
  }
}
