import { z } from 'zod';
import { compileCron, type NextTick } from '../core/cron.ts';
import { OptionsError, RefloatError, type OptionPath } from '../core/errors.ts';
import { type Expression, compileExpression } from '../core/expression.ts';
import { isRecord } from '../core/json.ts';
import { duration, expression, parseOptions, positiveDuration, readText } from '../core/schema.ts';
import { inWords, say, type Text } from '../core/sentences/index.ts';
import { parseTime } from '../core/time.ts';
import { DAY, MINUTE } from '../core/units.ts';
import type { Engine, Flow, Source } from '../engine/model.ts';

/** One value, as the payload that is sent holds it and as the destination's record does. */
export interface Field {
  name: string;
  left: (payload: unknown) => unknown;
  right: (record: unknown) => unknown;
  /** What the record should hold, from the source's event. */
  expect?: ((event: unknown) => unknown) | undefined;
}

export interface ReconcileSettings {
  /** Undefined where it is not scheduled. */
  everyMs: number | undefined;
  /** The first set time after a moment, where it runs at set times. `everyMs` is then the longest wait between them. */
  nextRun?: NextTick | undefined;
  marginMs: number;
  /** The amount, if there is one, comes first. */
  fields: Field[];
  hasAmount: boolean;
  /** A field that the payload leaves out is left alone by the destination, so it cannot differ. */
  skipsAbsent: boolean;
  created: Expression | undefined;
  /** What a run files is sent without a person. */
  repairs: boolean;
}

export interface PollSettings {
  everyMs: number;
  overlapMs: number;
  from: string | undefined;
}

const SAMPLED_TICKS = 30;

const field = readText((text) => {
  const compiled = compileExpression(text);
  if (compiled.paths.some(([root, next]) => root === 'body' && next !== undefined)) {
    throw new RefloatError('invalid_field', 'Compared fields are read from the payload that is sent, not the event.', {
      hint: 'Leave out "body.".',
    });
  }
  return compiled;
}, 'Write a field, such as total.');

/** `total`, `[total, status]`, or `{total: amount_due}` where the two ends name it differently. */
const fields = z.preprocess(
  (given): unknown => (isRecord(given) ? Object.entries(given) : [given].flat().map((name) => [name, name])),
  z.array(z.tuple([field, expression()]).transform(([left, right]): Field => ({ name: left.text, left, right }))),
);

export const reconcileSchema = z.strictObject({
  every: z.union([z.literal(false), positiveDuration]).optional(),
  cron: z.string().optional(),
  margin: duration.prefault('5m'),
  compare: fields.optional(),
  amount: fields.refine((list) => list.length === 1, 'Name one field.').optional(),
  expect: z.record(z.string(), expression()).default({}),
  created: expression().optional(),
  repair: z.boolean().default(false),
});

export const pollSchema = z.strictObject({
  every: positiveDuration,
  overlap: duration.prefault('5m'),
  from: z.string().optional(),
});

export const canBeRead = ({ destination }: Flow): boolean => Boolean(destination.reader ?? destination.finder);

/** Why listed records would not take the same path through a flow as its webhooks do. */
export function whyNotListable(flow: Flow): { setting: string; message: Text } | undefined {
  const { source } = flow;
  if (flow.key === 'hash' && source?.sender) {
    return { setting: 'key', message: say('reconcile.hashDiffers') };
  }
  const supplied = ['content-type', ...(source?.reader?.headerNames ?? [])];
  const settings = ['key', 'filter', 'split', 'transform', 'version', 'order', 'priority'] as const;
  const rules = [
    ...settings.map((setting) => [setting, flow[setting]] as const),
    ...Object.values(flow.lookups ?? {}).map((rule) => ['lookups', rule] as const),
  ];
  for (const [setting, rule] of rules) {
    const paths = typeof rule === 'function' ? rule.paths : [];
    const lacking = paths.find(([root, name]) => root === 'headers' && !supplied.includes(name ?? ''));
    if (lacking) return { setting, message: say('reconcile.headerNotListed', { path: lacking.join('.') }) };
  }
  return undefined;
}

function requireListable(flow: Flow, wayOut: string): void {
  const why = whyNotListable(flow);
  if (!why) return;
  const hint = `Use a field of the body, or ${wayOut}.`;
  throw new OptionsError([{ path: ['flows', flow.name, why.setting], message: inWords(why.message), hint }]);
}

/** An expected field is compared whether or not it is named elsewhere. */
function withExpectations(compared: Field[], expect: Record<string, Expression>, path: OptionPath): Field[] {
  const all = [...compared];
  for (const [name, expected] of Object.entries(expect)) {
    const stray = expected.paths.find(([root = '']) => !['body', 'headers', 'query'].includes(root));
    if (stray && !expected.paths.some(([root]) => root === 'body')) {
      const hint = `Did you mean body.${stray.join('.')}?`;
      throw new OptionsError([
        { path: [...path, 'expect', name], message: "This is read from the source's event.", hint },
      ]);
    }
    const at = all.findIndex((field) => (field.right as Expression).text === name || field.name === name);
    const [field] = at < 0 ? parseOptions(fields, name, [...path, 'expect']) : [all[at]];
    all[at < 0 ? all.length : at] = { ...(field as Field), expect: expected };
  }
  return all;
}

function setTimes(cron: string, zone: string | undefined, path: OptionPath) {
  const nextRun = parseOptions(
    readText((text) => compileCron(text, zone ?? 'UTC'), 'Write it like 30 2 * * *.'),
    cron,
    path,
  );
  let everyMs = MINUTE;
  for (let tick = nextRun(0) ?? 0, count = 0; count < SAMPLED_TICKS; count++) {
    const next = nextRun(tick) ?? tick;
    everyMs = Math.max(everyMs, next - tick);
    tick = next;
  }
  return { nextRun, everyMs };
}

export function reconcileSettings(flow: Flow, zone: string | undefined): ReconcileSettings {
  const path = ['flows', flow.name, 'reconcile'];
  const { reconcile } = flow;
  const given = parseOptions(reconcileSchema, typeof reconcile === 'boolean' ? {} : (reconcile ?? {}), path);
  const isListed = flow.source?.reader !== undefined;
  const isWanted = reconcile === undefined ? isListed && canBeRead(flow) : reconcile !== false && given.every !== false;
  if (isWanted && !isListed && !canBeRead(flow)) {
    const hint = 'Add `list` to its source, and `list` or `find` to its destination.';
    throw new OptionsError([{ path, message: 'Neither end of this flow can be read.', hint }]);
  }
  if (isWanted && isListed) requireListable(flow, 'set `reconcile: false`');
  if (flow.whenGone) requireListable(flow, 'remove `whenGone`');

  if (given.repair && !canBeRead(flow)) {
    const message = 'A repair is checked at the destination, and this one cannot be read.';
    throw new OptionsError([{ path: [...path, 'repair'], message, hint: 'Give the destination `list` or `find`.' }]);
  }

  if (given.cron !== undefined && given.every !== undefined)
    throw new OptionsError([
      { path: [...path, 'cron'], message: 'Both `every` and `cron` are given.', hint: 'Keep one.' },
    ]);
  const schedule =
    given.cron === undefined ? { everyMs: given.every || DAY } : setTimes(given.cron, zone, [...path, 'cron']);

  const own = given.compare ? undefined : flow.destination.connector.comparedFields;
  const compared = given.compare ?? fields.parse(own ?? []);
  const [amount] = given.amount ?? [];
  return {
    ...(isWanted ? schedule : { everyMs: undefined }),
    marginMs: given.margin,
    fields: withExpectations(
      amount ? [amount, ...compared.filter(({ name }) => name !== amount.name)] : compared,
      given.expect,
      path,
    ),
    hasAmount: amount !== undefined,
    skipsAbsent: flow.destination.connector.comparedFields !== undefined,
    created: given.created,
    repairs: given.repair,
  };
}

export const flowsOf = (engine: Engine, source: Source): Flow[] =>
  [...engine.flows.values()].filter((flow) => flow.source === source);

export function pollSettings(engine: Engine, source: Source): PollSettings | undefined {
  const { poll } = source;
  if (poll === undefined || poll === false) return undefined;
  const path = ['sources', source.name, 'list', 'poll'];
  const { every, overlap, from } = parseOptions(pollSchema, isRecord(poll) ? poll : { every: poll }, path);
  const time = readText((text) => parseTime(text, { now: 0, zone: engine.timezone }), 'Write a time, or all.');
  if (from !== undefined && from !== 'all') parseOptions(time, from, [...path, 'from']);
  for (const flow of flowsOf(engine, source)) requireListable(flow, 'remove `poll`');
  return { everyMs: every, overlapMs: overlap, from };
}
