import { inWords, paragraph, say, type Language, type Text } from '../../core/sentences/index.ts';
import { formatDuration } from '../../core/units.ts';
import type { FlowContext } from '../flow-context.ts';
import { canBeRead } from '../settings.ts';
import { titled } from './titled.ts';
import { STEPS } from './types.ts';

function stepsOf({ flow, settings }: FlowContext): Record<(typeof STEPS)[number], Text> {
  const { source, destination } = flow;
  const { idempotency } = destination.policy;
  const isReadable = canBeRead(flow);
  const wayOut = paragraph(say('runbook.stopsHere'), say('idempotency.fix', { destination: destination.name }));
  return {
    hold: say('runbook.hold'),
    window: say('runbook.window', { margin: formatDuration(settings.marginMs) }),
    idempotency: paragraph(say(`idempotency.${idempotency}`), idempotency === 'none' && wayOut),
    reconcile: say('runbook.reconcile', {
      source: source?.reader ? source.name : say('runbook.received'),
      destination: isReadable ? destination.name : say('runbook.ownRecord'),
    }),
    replay: say('runbook.replay', { isReadable }),
    count: say(isReadable ? 'runbook.count' : 'runbook.countByHand'),
  };
}

/** The six steps as they apply to one flow, as Markdown. */
export function runbook(context: FlowContext, language: Language): string {
  const { name: flow, source, owner } = context.flow;
  const words = (text: Text) => inWords(text, language);
  const steps = stepsOf(context);
  const retries = source?.retriesForMs
    ? say('hook.retries', { period: formatDuration(source.retriesForMs) })
    : say('hook.neverRetries');
  return [
    `# ${words(titled(context.engine, say('runbook.title', { flow })))}`,
    say('runbook.owner', { owner: owner ?? say('runbook.nobody') }),
    ...(source?.sender && !source.reader ? [say('runbook.unlisted', { source: source.name, retries })] : []),
    say('runbook.first'),
    `    refloat recover ${flow}`,
    STEPS.map((name, at) => `${at + 1}. **${words(say(`step.${name}`))}.** ${words(steps[name])}`).join('\n'),
    say('runbook.last', { flow }),
  ]
    .map(words)
    .join('\n\n');
}
