import type { Flow } from './model.ts';

/** The fields of a record that make its key in these flows. None, unless each has a key made of fields alone. */
export function keyFieldsOf(flows: readonly Flow[]): string[] {
  const paths = flows.flatMap(({ key, split }) =>
    typeof key === 'function' && !split && key.paths.length > 0 ? key.paths : [[]],
  );
  const fields = paths.map(([root, field]) => (root === 'body' ? field : undefined));
  return fields.every((field) => field !== undefined) ? fields : [];
}
