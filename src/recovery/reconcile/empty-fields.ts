import { type Expression, isTruthy, valueAt } from '../../core/expression.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import type { EventScope } from '../../core/payload.ts';

type Path = readonly string[];

const MOST_REMEMBERED = 10_000;
const MOST_TRIALS = 200;

const isEmpty = (value: unknown) =>
  value === undefined || value === null || (typeof value === 'string' ? !value.trim() : stringifyJson(value) === '[]');

function withValue(input: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (Array.isArray(input) && input.length > 0) return input.map((item) => withValue(item, [step, ...rest], value));
  const record = isRecord(input) ? input : {};
  return { ...record, [step]: withValue(record[step], rest, value) };
}

/**
 * Tells a record that a filter drops on purpose from one that it drops over an absent or empty field: the second
 * would pass if that field held something. What to try there comes from the filter's own text and from a record
 * that passed.
 */
export class EmptyFields {
  readonly #filter: Expression;
  readonly #paths: Path[];
  readonly #guesses: unknown[];
  readonly #verdicts = new Map<string, string>();
  #passed: EventScope | undefined;

  constructor(filter: Expression) {
    this.#filter = filter;
    const paths = filter.paths.filter(([root, next]) => root === 'body' && next !== undefined);
    this.#paths = [...new Map(paths.map((path) => [path.join('.'), path])).values()];
    const texts = [...filter.text.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single);
    const numbers = (filter.text.match(/\d+(\.\d+)?/g) ?? []).map(Number).flatMap((n) => [n, n + 1, n - 1]);
    this.#guesses = [...new Set([...texts, ...numbers, 'name@example.com', 1, true, false])].filter((x) => !isEmpty(x));
  }

  notePassed(scope: EventScope): void {
    if (this.#passed) return;
    this.#passed = scope;
    this.#verdicts.clear();
  }

  /** The fields to blame, or empty text if the record was dropped for what it holds. */
  async blame(scope: EventScope): Promise<string> {
    const values = this.#paths.map((path) => valueAt(scope, path));
    const empty = this.#paths.filter((_, at) => isEmpty(values[at]));
    if (empty.length === 0) return '';
    const signature = stringifyJson([values, scope.headers]);
    let verdict = this.#verdicts.get(signature);
    if (verdict === undefined) {
      const input = { body: scope.body, headers: scope.headers };
      const isToBlame =
        empty.length === this.#paths.length || (await this.#couldPass(input, empty, { left: MOST_TRIALS }));
      verdict = isToBlame ? empty.map((path) => path.join('.')).join(', ') : '';
      if (this.#verdicts.size < MOST_REMEMBERED) this.#verdicts.set(signature, verdict);
    }
    return verdict;
  }

  async #couldPass(input: unknown, [path, ...rest]: Path[], trials: { left: number }): Promise<boolean> {
    if (!path) {
      // Not knowing is a reason to ask a person.
      if (trials.left-- <= 0) return true;
      return isTruthy(await Promise.resolve(this.#filter(input)).catch(() => false));
    }
    for (const guess of [this.#passed && valueAt(this.#passed, path), ...this.#guesses, undefined]) {
      if (await this.#couldPass(withValue(input, path, guess), rest, trials)) return true;
    }
    return false;
  }
}
