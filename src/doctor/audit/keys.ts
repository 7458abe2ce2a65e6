import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import type { Database } from '../../io/sql/database.ts';
import { auditedStatement } from './options.ts';

/** Listed keys are all used. A query's are sampled at random from its first column, since its first rows are seldom typical. */
export async function sampleKeys(
  database: Database,
  given: readonly string[],
  size: number,
  call: Call,
): Promise<string[]> {
  const [first = ''] = given;
  const sample: string[] = [];
  if (given.length > 1) {
    sample.push(...given);
  } else if (!/^(?:\(|--|\/\*|(?:SELECT|WITH)\s)/i.test(first)) {
    sample.push(...first.split(/[,\n]/).flatMap((key) => key.trim() || []));
  } else {
    let seen = 0;
    for await (const { rows } of database.stream(auditedStatement(first, database.dialect, ['keys']).bind({}), call)) {
      for (const key of rows.flatMap(([cell]) => toKey(cell) ?? [])) {
        const place = ++seen <= size ? seen - 1 : Math.floor(Math.random() * seen);
        if (place < size) sample[place] = key;
      }
    }
  }
  if (sample.length > 0) return [...new Set(sample)];
  throw new RefloatError('no_keys', say('audit.noKeys'), { hint: say('audit.noKeys.hint') });
}
