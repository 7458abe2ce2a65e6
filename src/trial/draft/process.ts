// Evaluates draft expressions. It is a process of its own, with no environment, store or config.
import { messageOf } from '../../core/errors.ts';
import { compileExpression, type Expression, ExpressionError } from '../../core/expression.ts';
import { parseJson, stringifyJson } from '../../core/json.ts';
import { TooSlow } from '../../core/jsonata/evaluation.ts';

export interface Question {
  text: string;
  buildsPayload: boolean;
  /** What the expression sees, as JSON. */
  input: string;
}

export type Answer =
  /** A list of the value, which keeps a lone number's digits, or an empty one for no value. */
  { json: string } | { expression: string; message: string; position: number | undefined } | { isTooCostly: true };

const LONGEST_ANSWER = 4 * 1024 * 1024;
const MOST_COMPILED = 20;
const compiled = new Map<string, Expression>();

async function answer({ text, buildsPayload, input }: Question): Promise<Answer> {
  try {
    if (compiled.size > MOST_COMPILED) compiled.clear();
    const rule = compiled.getOrInsertComputed(`${buildsPayload} ${text}`, () =>
      compileExpression(text, { buildsPayload }),
    );
    const value = await rule(parseJson(input));
    const json = value === undefined ? '[]' : `[${stringifyJson(value)}]`;
    return json.length > LONGEST_ANSWER ? { isTooCostly: true } : { json };
  } catch (error) {
    if (!(error instanceof ExpressionError))
      return { expression: text, message: messageOf(error), position: undefined };
    if (error.cause instanceof TooSlow) return { isTooCostly: true };
    return { expression: error.expression, message: messageOf(error.cause).slice(0, 1000), position: error.position };
  }
}

process.on('message', (question: Question) => void answer(question).then((reply) => process.send?.(reply)));
// Loads the parser before the first draft needs it.
compileExpression('body');
process.send?.('ready');
