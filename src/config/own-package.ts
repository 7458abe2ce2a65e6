import { registerHooks } from 'node:module';
import { codeOf } from '../core/errors.ts';

const FROM_SOURCE = import.meta.url.endsWith('.ts');
let isRegistered = false;

/** After a global install, `refloat` is in no node_modules above the user's files. It then means the one that is running. */
export function letModulesImportRefloat(): void {
  if (isRegistered) return;
  isRegistered = true;
  const url = new URL(FROM_SOURCE ? '../index.ts' : '../index.js', import.meta.url).href;
  registerHooks({
    resolve(specifier, context, next) {
      try {
        return next(specifier, context);
      } catch (error) {
        if (specifier !== 'refloat' || !codeOf(error)?.endsWith('MODULE_NOT_FOUND')) throw error;
        return { url, shortCircuit: true };
      }
    },
  });
}
