// A flow with some of its expressions replaced by a person's drafts.
import { CONCEALED } from '../../core/concealer.ts';
import { RefloatError, textOf } from '../../core/errors.ts';
import { compileExpression, type Expression, ExpressionError } from '../../core/expression.ts';
import { jsonAt, parseJson, stringifyJson } from '../../core/json.ts';
import type { EventScope } from '../../core/payload.ts';
import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { strayName } from '../../engine/event-fields.ts';
import type { Flow } from '../../engine/model.ts';
import { type Draft, DRAFT_SETTINGS, type ErrorPlace } from '../types.ts';
import type { Evaluator } from './evaluator.ts';

type Setting = keyof Draft;
type Redact = (text: string) => string;

export interface DraftPorts {
  evaluator: Evaluator;
  redact: Redact;
  signal: AbortSignal | undefined;
}

/** A draft that the config file would be refused for. */
export interface DraftMistake {
  error: Text;
  errorAt: ErrorPlace;
}

const JSON_VALUE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Concealed beforehand, since an expression can spell a secret in ways that could not be found in its result. */
function inputFor(rule: Expression, scope: EventScope, redact: Redact): string {
  const isAllBesideBody = rule.paths.length > 0 && rule.paths.every(([root]) => root === 'headers' || root === 'query');
  const json = stringifyJson(scope.parts({ body: !isAllBesideBody, query: rule.text.includes('query') }));
  if (redact(json) === json) return json;
  return json.replace(JSON_VALUE, (value) => {
    if (redact(value) === value) return value;
    return JSON.stringify(value.startsWith('"') ? redact(JSON.parse(value) as string) : CONCEALED);
  });
}

function valueIn(json: string, buildsPayload: boolean): unknown {
  const list = parseJson(json) as unknown[];
  return buildsPayload && typeof list[0] === 'number' ? JSON.rawJSON(jsonAt(list, 0)) : list[0];
}

/** The same expression, evaluated in the draft process. */
function apart(rule: Expression, buildsPayload: boolean, { evaluator, redact, signal }: DraftPorts): Expression {
  const { text, paths } = rule;
  let isTooCostly = false;
  async function evaluate(scope: unknown): Promise<unknown> {
    // One that has run out of time is not given as much again for each further event.
    if (!isTooCostly) {
      const input = inputFor(rule, scope as EventScope, redact);
      const answer = await evaluator.ask({ text, buildsPayload, input }, signal);
      if ('json' in answer) return valueIn(answer.json, buildsPayload);
      if ('message' in answer) throw new ExpressionError('expression_failed', answer.expression, answer);
      isTooCostly = true;
    }
    throw new RefloatError('expression_failed', say('draft.tooCostly'));
  }
  return Object.assign(evaluate, { text, paths });
}

function compiledOrMistake(setting: Setting, text: string): Expression | DraftMistake {
  const whole = { setting, expression: text, position: null };
  try {
    const rule = compileExpression(text);
    const stray = strayName(rule);
    return stray ? { error: paragraph(stray.message, stray.hint), errorAt: whole } : rule;
  } catch (error) {
    if (error instanceof ExpressionError)
      return {
        error: textOf(error),
        errorAt: { setting, expression: error.expression, position: error.position ?? null },
      };
    if (!(error instanceof RefloatError)) throw error;
    return { error: paragraph(error.texts.message, error.texts.hint), errorAt: whole };
  }
}

export function withDraft(flow: Flow, draft: Draft, ports: DraftPorts): Flow | DraftMistake {
  const drafted = { ...flow };
  for (const setting of DRAFT_SETTINGS) {
    const text = draft[setting]?.trim();
    if (text === undefined) continue;
    if (setting === 'key' && text === '')
      return { error: say('draft.needsKey'), errorAt: { setting, expression: '', position: null } };
    if (setting === 'key' && text === 'hash') {
      drafted.key = text;
      continue;
    }
    const rule = text === '' ? undefined : compiledOrMistake(setting, text);
    if (typeof rule === 'object') return rule;
    drafted[setting] = rule && apart(rule, setting === 'transform', ports);
  }
  return drafted;
}
