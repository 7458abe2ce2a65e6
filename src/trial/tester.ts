import { textOf } from '../core/errors.ts';
import { type Expression, ExpressionError } from '../core/expression.ts';
import type { Entry } from '../core/job.ts';
import { OutcomeError, reasonOf } from '../core/outcome.ts';
import { mapWords, type Text } from '../core/sentences/index.ts';
import { entriesFor, type Event } from '../engine/intake/entries.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { type Preview, previewOf } from '../engine/preview.ts';
import { shownRequest } from './shown-request.ts';
import type { ErrorPlace, Tried } from './types.ts';

const SETTINGS = ['split', 'filter', 'key', 'transform', 'version', 'order', 'priority'] as const;

/** One entry and what would be sent for it, with nothing concealed yet. */
export interface Tested {
  entry: Entry;
  preview?: Preview | undefined;
  error?: Text;
}

/** Takes events through a flow's intake and the start of a delivery. It stores and sends nothing. */
export class Tester {
  readonly #engine: Engine;
  readonly flow: Flow;
  /** Intake keeps only an error's sentence, so its place is remembered by that. */
  readonly #places = new WeakMap<object, ErrorPlace>();

  constructor(engine: Engine, flow: Flow) {
    this.#engine = engine;
    this.flow = { ...flow };
    for (const setting of SETTINGS) {
      const rule = flow[setting];
      if (typeof rule === 'function') this.flow[setting] = this.#watched(setting, rule);
    }
    const lookups = Object.entries(flow.lookups ?? {});
    if (flow.lookups)
      this.flow.lookups = Object.fromEntries(
        lookups.map(([name, key]) => [name, this.#watched(`lookups.${name}`, key)]),
      );
  }

  async entriesOf(event: Event): Promise<Entry[]> {
    return entriesFor(this.flow, event);
  }

  /** `job` is its id, if it is stored. */
  async test(entry: Entry, job?: number): Promise<Tested> {
    if (entry.aside) return entry.aside.cause === 'filtered' ? { entry } : { entry, error: entry.aside.reason };
    try {
      return { entry, preview: await previewOf(this.#engine, this.flow, entry, job) };
    } catch (error) {
      return { entry, error: error instanceof OutcomeError ? reasonOf(error.outcome) : textOf(error) };
    }
  }

  /** As a person may see it. */
  shown({ entry, preview, error }: Tested): Tried {
    const { redact } = this.#engine.secrets;
    const filter = entry.aside?.cause === 'filtered' ? entry.aside : undefined;
    const place = typeof error === 'object' ? this.#places.get(error) : undefined;
    return {
      key: redact(entry.key) || null,
      filtered: filter !== undefined,
      reason: filter ? mapWords(filter.reason, redact) : null,
      request: preview ? shownRequest(preview, redact) : null,
      error: error === undefined ? null : mapWords(error, redact),
      errorAt: place ? concealedPlace(place, redact) : null,
    };
  }

  #watched(setting: string, rule: Expression): Expression {
    const remember = (error: unknown): never => {
      const sentence = textOf(error);
      if (error instanceof ExpressionError && typeof sentence === 'object')
        this.#places.set(sentence, { setting, expression: error.expression, position: error.position ?? null });
      throw error;
    };
    const evaluate = (input: unknown) => {
      const value = rule(input);
      return value instanceof Promise ? value.catch(remember) : value;
    };
    return Object.assign(evaluate, rule);
  }
}

/** An expression may hold a secret from the environment, and the place moves with what stands for it. */
function concealedPlace({ setting, expression, position }: ErrorPlace, redact: (text: string) => string): ErrorPlace {
  const shown = redact(expression);
  const at = position === null ? null : shown.length - redact(expression.slice(position)).length;
  return { setting, expression: shown, position: at };
}
