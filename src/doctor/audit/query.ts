import { OptionsError, RefloatError } from '../../core/errors.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { queryByKeys } from '../../io/sql/by-keys.ts';
import type { Database } from '../../io/sql/database.ts';
import type { Statement } from '../../io/sql/statement.ts';
import { sampleKeys } from './keys.ts';
import { type QueryAuditOptions, auditedStatement, isKeyed } from './options.ts';
import type { Scan } from './plan/facts.ts';
import { type QueryProblem, type Trial, readPlan } from './plan/index.ts';
import { type AuditContext, isTimeout, runAudit } from './run.ts';

export interface QueryAudit {
  database: string;
  /** How many keys were chosen, how many were timed within the limits, and how many of those gave no row. */
  keys: { sampled: number; timed: number; empty: number };
  /** Null if not one look-up finished. */
  ms: { p50: number; p95: number; max: number } | null;
  scans: Scan[];
  problems: QueryProblem[];
}

async function timeLookUps(database: Database, statement: Statement, { keys, asLiterals }: Trial, call: Call) {
  const timing = { times: [] as number[], empty: 0, timedOutKey: undefined as string | undefined };
  try {
    await database.snapshot(call, async (session) => {
      for (const key of keys) {
        const { rows } = await queryByKeys(session, (keys) => statement.bind({ keys, asLiterals }), [key], call);
        timing.times.push(session.lastMs);
        if (rows.length === 0) timing.empty++;
      }
    });
  } catch (error) {
    if (!isTimeout(error)) throw error;
    // Running out of budget after some look-ups only makes the sample smaller.
    if (!call.signal.aborted || timing.times.length === 0) timing.timedOutKey = keys[timing.times.length];
  }
  return timing;
}

function percentiles(times: number[]): QueryAudit['ms'] {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => Number(sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(2));
  return sorted.length === 0 ? null : { p50: at(0.5), p95: at(0.95), max: at(1) };
}

/** Times a look-up over sample keys, and reads its plan. It writes nothing. */
export async function auditQuery(options: QueryAuditOptions, context: AuditContext): Promise<QueryAudit> {
  const statement = auditedStatement(options.query, options.url.dialect, ['query']);
  if (!isKeyed(statement)) {
    throw new OptionsError([
      { path: ['query'], message: 'It has no {key}.', hint: 'For example: SELECT * FROM my_view WHERE id = {key}' },
    ]);
  }
  return runAudit(options, context, async (database, call) => {
    const keys = await sampleKeys(database, options.keys, options.samples, call);
    const trial = { keys, asLiterals: options.literal };
    const { scans, problems } = await readPlan(database, statement, trial, call);
    const { times, empty, timedOutKey } = await timeLookUps(database, statement, trial, call);
    const ms = percentiles(times);
    const advice = say(problems.length > 0 ? 'audit.mendPlan' : 'audit.notThePlan');
    if (timedOutKey !== undefined) {
      const limitMs = Math.min(options.timeout, options.budget);
      problems.push({
        code: 'timed-out',
        evidence: say('audit.timedOut', { key: timedOutKey, ms: limitMs }),
        advice,
      });
    } else if (ms && ms.p95 > options.slow) {
      problems.push({
        code: 'slow',
        evidence: say('audit.slow', { ms: ms.p95, limitMs: options.slow }),
        advice,
      });
    }
    if (problems.length === 0 && empty === times.length) {
      throw new RefloatError('audit_failed', say('audit.noRowsTimed'), { hint: say('audit.tryRealKeys') });
    }
    return {
      database: options.url.label,
      keys: { sampled: keys.length, timed: times.length, empty },
      ms,
      scans,
      problems,
    };
  });
}
