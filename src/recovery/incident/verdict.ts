import { plural } from '../../core/units.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import { Stopped } from '../replay/watch.ts';
import type { Run } from '../types.ts';
import { countsText } from './wording.ts';

function waysToAgree({ flow, startedAt, unexplained }: Run, letters: JobSummary[]): string {
  // Those that this count has just filed need nothing but another pass.
  const needy = letters.filter(({ at, doubt }) => doubt !== 'filed' || at < startedAt).length;
  const ways = [
    needy < letters.length && `The next run sends ${plural(letters.length - needy, 'newly filed letter')}.`,
    needy > 0 && `Edit, resolve or discard the ${plural(needy, 'open dead letter')} (refloat dead groups ${flow}).`,
    unexplained > letters.length &&
      `Correct each difference, or accept it: refloat reconcile ${flow} --explain KEY --reason "why".`,
  ];
  return [...ways, 'Then run this again.'].filter(Boolean).join(' ');
}

/** Throws unless an incident may close on this count, with these `letters` of its window still open. */
export function requireAgreement(
  run: Run,
  letters: JobSummary[],
  { inDoubt, checked }: { inDoubt: number | undefined; checked: string | undefined },
): void {
  if (!run.verified && inDoubt && letters.length > 0) {
    throw new Stopped(
      'in-doubt',
      `${plural(inDoubt, 'letter')} may have been delivered before, and the destination cannot be read.`,
      `Resolve those that are there, then run this again with --accept-duplicates. See them with: refloat dead groups ${run.flow}`,
    );
  }
  if (run.unexplained > 0 || letters.length > 0)
    throw new Stopped('differences', `The ends do not agree yet: ${countsText(run)}.`, waysToAgree(run, letters));
  if (!run.verified && !checked?.trim()) {
    throw new Stopped(
      'unverified',
      `By Refloat's own record: ${countsText(run)}. The destination cannot be read, so that proves nothing.`,
      'Count there yourself, then run this again with --checked "what you counted".',
    );
  }
}
