import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import type { Run } from '../reconcile/types.ts';
import type { Chosen } from '../replay/plan.ts';
import { Stopped } from '../replay/watch.ts';
import { countsText } from './wording.ts';

function waysToAgree({ flow, startedAt, unexplained }: Run, letters: Chosen[]): Text {
  // Those that this count has just filed need nothing but another pass.
  const needy = letters.filter(({ at, doubt }) => doubt !== 'filed' || at < startedAt).length;
  return paragraph(
    needy < letters.length && say('incident.sendsFiled', { count: letters.length - needy }),
    needy > 0 && say('incident.settleLetters', { count: needy, flow }),
    unexplained > letters.length && say('incident.settleDifferences', { flow }),
    say('incident.thenAgain'),
  );
}

/** Throws unless an incident may close on this count, with these `letters` of its window still open. */
export function requireAgreement(
  run: Run,
  letters: Chosen[],
  { inDoubt, checked }: { inDoubt: number | undefined; checked: string | undefined },
): void {
  const counts = countsText(run);
  if (inDoubt && letters.length > 0) {
    const advice = say('incident.inDoubtAdvice', { flow: run.flow });
    throw new Stopped(
      'in-doubt',
      say(run.verified ? 'incident.untold' : 'incident.inDoubt', { count: inDoubt }),
      advice,
    );
  }
  if (run.unexplained > 0 || letters.length > 0)
    throw new Stopped('differences', say('incident.disagree', { counts }), waysToAgree(run, letters));
  if (!run.verified && !checked?.trim())
    throw new Stopped('unverified', say('incident.ownRecord', { counts }), say('incident.ownRecordAdvice'));
}
