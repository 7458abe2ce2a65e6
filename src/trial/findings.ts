import type { Finding } from '../core/finding.ts';
import { say } from '../core/sentences/index.ts';
import type { Engine } from '../engine/model.ts';
import { flowsFrom, inboxNames } from './inbox.ts';

/** Their senders were told that these events were accepted, and nothing is delivering them. */
export async function inboxFindings(engine: Engine): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const source of await inboxNames(engine)) {
    const { count } = await engine.store.countKept({ source });
    if (count === 0) continue;
    const hasFlow = flowsFrom(engine, source).length > 0;
    findings.push({
      code: 'events-kept',
      severity: hasFlow ? 'warning' : 'notice',
      flow: null,
      subject: source,
      evidence: say('inbox.eventsKept', { source, count }),
      advice: say(hasFlow ? 'inbox.handOver' : 'inbox.addFlow', { source }),
    });
  }
  return findings;
}
