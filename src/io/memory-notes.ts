import type { Notes } from '../core/ports/runtime.ts';

/** Notes that last as long as the process, for parts that run without a store. */
export function memoryNotes(): Notes {
  const values = new Map<string, unknown>();
  return {
    get: <T>(key: string) => Promise.resolve(structuredClone(values.get(key)) as T | undefined),
    set(key, value) {
      if (value === undefined) values.delete(key);
      else values.set(key, structuredClone(value));
      return Promise.resolve();
    },
  };
}
