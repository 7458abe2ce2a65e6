import { z } from 'zod';
import type { Finding } from '../core/finding.ts';
import { parseOptions } from '../core/schema.ts';
import { mapWords } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { type EquivalenceAudit, auditEquivalence } from './audit/equivalence.ts';
import { sideAsQuery } from './audit/options.ts';
import { type QueryAudit, auditQuery } from './audit/query.ts';
import { auditFindings, scheduledAuditOptions } from './audit/scheduled.ts';

/** An audit that found something runs again this soon, so that its finding clears once it is mended. */
const RECHECK_MS = 60 * MINUTE;

/** One of the config's audits, to run now. */
export interface Audit {
  equivalence(signal?: AbortSignal): Promise<EquivalenceAudit>;
  /** Times one of its two queries, and reads its plan. */
  query(side: 'original' | 'rewrite', signal?: AbortSignal): Promise<QueryAudit>;
}

interface LastRun {
  at: number;
  findings: Finding[];
}

/** Runs the `audits` section on its schedule. What each run found is kept in the store, for every process to see. */
export function scheduleAudits(engine: Engine, section: unknown) {
  const { store, baseDir, clock } = engine;
  const audits = Object.entries(parseOptions(z.record(z.string(), scheduledAuditOptions), section, ['audits']));
  const notes = store.notes('audits');
  const lastRun = (name: string) => notes.get<LastRun>(`last:${name}`);

  const chores = audits.map(([name, options]): Chore => ({
    name: `audit:${name}`,
    everyMs: Math.min(options.every, MINUTE),
    async run(signal) {
      const [last, at] = await Promise.all([lastRun(name), store.now()]);
      if (last && at - last.at < Math.min(options.every, last.findings.length > 0 ? RECHECK_MS : Infinity)) return;
      const findings = await auditFindings(name, options, { baseDir, clock, notes, signal });
      for (const finding of findings) finding.evidence = mapWords(finding.evidence, engine.secrets.redact);
      await notes.set(`last:${name}`, { at, findings } satisfies LastRun);
    },
  }));
  const findings = async () =>
    (await Promise.all(audits.map(([name]) => lastRun(name)))).flatMap((last) => last?.findings ?? []);
  const onDemand = audits.map(([name, options]): [string, Audit] => [
    name,
    {
      equivalence: (signal) => auditEquivalence(options, { baseDir, clock, signal }),
      query: async (side, signal) => auditQuery(sideAsQuery(options, side), { baseDir, clock, signal }),
    },
  ]);
  return { chores, findings, onDemand: new Map(onDemand) };
}
