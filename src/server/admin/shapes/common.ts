import { z } from 'zod';
import { LOSSES, SEVERITIES, type Finding } from '../../../core/finding.ts';
import type { Problem } from '../problem.ts';

/** Ids and descriptions stay out of zod's global registry, which a program that mounts the API shares. */
export const DOCS = z.registry<z.GlobalMeta>();

/** A schema for each field of `T`, and for no other. */
export type Fields<T> = { [Name in keyof Required<T>]: z.ZodType<T[Name]> };

/**
 * Describes an answer for the OpenAPI document. It compiles only while it has exactly the fields of `T`.
 * One with an `id` is described once, under `components`.
 */
export function shape<T>(fields: Fields<NoInfer<T>>, id?: string): z.ZodType<T> {
  const schema = z.strictObject(fields);
  return (id ? schema.register(DOCS, { id }) : schema) as unknown as z.ZodType<T>;
}

export const text = z.string();
export const texts = z.array(text);
export const whole = z.int();
export const amount = z.number();
export const truth = z.boolean();
export const instant = z.number().register(DOCS, { description: 'Milliseconds since 1970.' });
export const byName = <T>(value: z.ZodType<T>) => z.record(text, value);
export const each = <Name extends string, T>(names: readonly Name[], value: z.ZodType<T>) =>
  Object.fromEntries(names.map((name) => [name, value])) as NoInfer<Record<Name, z.ZodType<T>>>;

export const listOf = <T>(item: z.ZodType<T>) => z.strictObject({ items: z.array(item) });
export const pageOf = <T>(item: z.ZodType<T>) => listOf(item).extend({ next: text.nullable() });
export const counted = z.strictObject({ count: whole });
export const stretch = z.strictObject({ from: instant, to: instant });
export const idempotency = z.enum(['key', 'upsert', 'find', 'none']);

export const problem = shape<Problem>({ code: text, message: text, hint: text.optional() }, 'Problem');
const failure = shape<{ error: Problem }>({ error: problem }, 'Failure');

export const findingFields: Fields<Finding> = {
  ...each(['code', 'evidence', 'advice'], text),
  severity: z.enum(SEVERITIES),
  flow: text.nullable(),
  subject: text.exactOptional(),
  needsPerson: truth.exactOptional(),
  since: instant.exactOptional(),
  flows: texts.exactOptional(),
  loss: z.enum(LOSSES).exactOptional(),
  mark: amount.exactOptional(),
  id: text.exactOptional(),
};
export const findings = z.array(shape<Finding>(findingFields, 'Finding'));

/** The `response` of a route. */
export const answers = <Answer extends z.ZodType>(answer: Answer) => ({ 200: answer, '4xx': failure, '5xx': failure });

/** The `response` of a route that sends a file of one of these types. */
export function sends(...types: string[]) {
  const content = Object.fromEntries(types.map((type) => [type, { schema: text }]));
  return { 200: { description: 'The file.', content }, '4xx': failure, '5xx': failure } as object;
}
