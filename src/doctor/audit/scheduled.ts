import type { z } from 'zod';
import { OptionsError, RefloatError } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import type { Notes } from '../../core/ports/runtime.ts';
import { positiveDuration } from '../../core/schema.ts';
import { paragraph, say } from '../../core/sentences/index.ts';
import { describeEquivalence, describeRow } from './describe.ts';
import { auditEquivalence } from './equivalence.ts';
import { equivalenceOptions, sidesOf } from './options.ts';
import type { AuditContext } from './run.ts';

/** One entry under `audits` in the config. */
export const scheduledAuditOptions = equivalenceOptions
  .extend({ every: positiveDuration.prefault('1d') })
  .check((payload) => {
    try {
      if (payload.issues.length === 0) sidesOf(payload.value);
    } catch (error) {
      if (!(error instanceof OptionsError)) throw error;
      for (const { path, message, hint } of error.mistakes) {
        payload.issues.push({ code: 'custom', input: payload.value, path: [...path], message, params: { hint } });
      }
    }
  });

export type ScheduledAudit = z.output<typeof scheduledAuditOptions>;

/**
 * Runs a scheduled audit once. Keys that differed are kept in `notes` and tried again, so that a finding clears
 * when the drift is mended, and not when a sample happens to miss it. Findings name keys, never values.
 */
export async function auditFindings(
  name: string,
  options: ScheduledAudit,
  context: AuditContext & { notes: Notes },
): Promise<Finding[]> {
  const about = { severity: 'warning', flow: null, subject: name } as const;
  const note = `audit-suspects:${name}`;
  try {
    const audit = await auditEquivalence(options, context, await context.notes.get<string[]>(note));
    const suspects = audit.examples.flatMap(({ row }) => row[0] || []);
    await context.notes.set(note, audit.equivalent ? undefined : suspects);
    if (audit.equivalent) return [];
    const rows = audit.examples.slice(0, 3).map(describeRow);
    const evidence = paragraph(
      say('audit.drift', { name, result: describeEquivalence(audit) }),
      rows.length > 0 && say('audit.examples', { rows }),
    );
    return [{ ...about, code: 'audit-drift', evidence, advice: say('audit.drift.advice') }];
  } catch (error) {
    if (!(error instanceof RefloatError) || context.signal?.aborted) throw error;
    const { message: reason, hint: advice = say('audit.failed.advice') } = error.texts;
    return [{ ...about, code: 'audit-failed', evidence: say('audit.failed', { name, reason }), advice }];
  }
}
