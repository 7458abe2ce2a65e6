import type { Window } from '../../core/ports/reader.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { earlierFlows } from '../../engine/delivery/links.ts';
import type { FlowContext } from '../flow-context.ts';
import { exclusively } from '../presence.ts';
import { reconcile } from '../reconcile/index.ts';
import { replay } from '../replay/index.ts';
import { selectLetters } from '../replay/plan.ts';
import type { Delivering, Stop } from '../replay/types.ts';
import { Stopped } from '../replay/watch.ts';
import { canBeRead, reconcileSettings } from '../settings.ts';
import { replayText } from './wording.ts';

function stopped(flow: string, { code, reason, advice }: Stop): Stopped {
  return new Stopped(code, say('link.earlierStopped', { flow, reason }), advice);
}

/** Fetches and replays what the flows before this one lack, in the chain's order. Gives what it did. */
export async function recoverEarlier(
  { engine, flow: last }: FlowContext,
  window: Required<Window>,
  options: Delivering,
) {
  // A risk that was accepted for this flow was not accepted for the others.
  const { who, signal, startDelivery } = options;
  const done: Text[] = [];
  for (const flow of earlierFlows(last)) {
    const context = { engine, flow, settings: reconcileSettings(flow, engine.timezone) };
    const { problem } =
      flow.source?.reader && canBeRead(flow) ? await reconcile(context, { ...window, who, signal }) : {};
    if (problem) {
      const advice = problem.hint ?? say('incident.onceReadable');
      throw stopped(flow.name, { code: 'incomplete', reason: problem.message, advice });
    }
    const letters = await selectLetters(context, { flow: flow.name, from: window.from });
    if (letters.length === 0) continue;
    const result = await exclusively(engine, flow.name, signal, (held) =>
      replay(context, letters, { who, startDelivery, signal: held }),
    );
    if (result.stop) throw stopped(flow.name, result.stop);
    done.push(say('link.earlierReplayed', { flow: flow.name, replay: replayText(result) }));
  }
  return done;
}
