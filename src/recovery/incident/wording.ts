import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { CLASSES, type Comparison, type Run } from '../reconcile/types.ts';
import type { Replay } from '../replay/types.ts';

const OTHER_OUTCOMES = ['alreadyThere', 'discarded', 'filtered', 'failed', 'inDoubt', 'queued', 'remaining'] as const;

/** `47 matched, 3 missing` */
export function countsText({ counts, undecided }: Comparison): Text {
  const shown = CLASSES.filter((name) => name === 'matched' || counts[name] > 0);
  const all = say('counts.all', { parts: shown.map((name) => say(`counts.${name}`, { count: counts[name] })) });
  return undecided > 0 ? say('counts.withUndecided', { counts: all, undecided }) : all;
}

/** What a run cannot vouch for. */
export function caveatsOf({ verified, sourceListed, read, counts }: Run): Text[] {
  return [
    !verified && say('reconcile.unverified'),
    !sourceListed && say('reconcile.sourceUnlisted'),
    verified && read.destination === 0 && counts.missing > 0 && say('reconcile.emptyDestination'),
  ].filter((caveat) => caveat !== false);
}

/** The amount at both ends, under the name of what vouches for it. */
export function totalsText({ field, source, destination, checkedAgainst }: NonNullable<Comparison['totals']>): Text {
  return say(checkedAgainst ? 'incident.mappedTotals' : 'incident.totals', { field, source, destination });
}

export function replayText(replay: Replay): Text {
  const { total, canary } = replay;
  if (total === 0) return say('replay.nothing');
  const shown = ['delivered' as const, ...OTHER_OUTCOMES.filter((name) => replay[name])];
  const outcomes = shown.map((name) => say(`replay.${name}`, { count: replay[name] ?? 0 }));
  return paragraph(
    say('replay.letters', { total, outcomes }),
    canary?.isVerified && say('replay.canaryChecked', { size: canary.keys.length }),
  );
}
