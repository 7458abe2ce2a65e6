import type { Finding } from '../../core/finding.ts';
import { paragraph, say } from '../../core/sentences/index.ts';
import type { FlowContext } from '../flow-context.ts';
import { readRecord } from '../records.ts';
import { stillOpen } from './repair.ts';

const MOST_NAMED = 5;

/** What Refloat would have mended by itself, and has left to a person. */
export async function inStepFindings(context: FlowContext): Promise<Finding[]> {
  const { engine, settings } = context;
  const flow = context.flow.name;
  const findings: Finding[] = [];
  const ask = (finding: Pick<Finding, 'code' | 'evidence' | 'advice'>) =>
    findings.push({ ...finding, severity: 'warning', flow, needsPerson: true });

  const { tooMany, halted, drifting } = (settings.repairs ? await readRecord(engine, 'repair', flow) : undefined) ?? {};
  if (tooMany && (await stillOpen(context, tooMany.letters)).length > 0) {
    const evidence = say('repair.tooMany', { flow, count: tooMany.count, most: tooMany.most });
    ask({ code: 'repair-held', evidence, advice: say('repair.tooManyAdvice', { flow }) });
  }
  if (halted && (await stillOpen(context, halted.letters)).length > 0) {
    const evidence = paragraph(say('repair.halted', { flow }), halted.stop.reason);
    ask({ code: 'repair-held', evidence, advice: say('repair.haltedAdvice', { flow }) });
  }
  const keys = (await stillOpen(context, drifting)).map(({ key }) => key);
  if (keys.length > 0) {
    const evidence = say('repair.drifting', { count: keys.length, keys: keys.slice(0, MOST_NAMED) });
    ask({ code: 'keeps-drifting', evidence, advice: say('repair.driftingAdvice', { flow }) });
  }

  const { last, problem } = (context.flow.whenGone && (await readRecord(engine, 'sweep', flow))) ?? {};
  if (last?.isHeld) {
    const { vanished: count, known, keys } = last;
    ask({
      code: 'many-gone',
      evidence: say('gone.tooMany', { flow, count, known, keys }),
      advice: say('gone.tooManyAdvice', { flow, count }),
    });
  }
  if (problem) {
    const evidence = say('gone.unchecked', { flow, problem: problem.message });
    findings.push({
      code: 'gone-unchecked',
      severity: 'warning',
      flow,
      evidence,
      advice: problem.hint ?? say('poll.failingAdvice'),
    });
  }
  return findings;
}
