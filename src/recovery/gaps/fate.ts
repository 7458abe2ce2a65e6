import { say, type Text } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import { formatDuration } from '../../core/units.ts';
import { type Acknowledgement, topicOf } from '../../engine/acknowledgements.ts';
import type { Engine, Source } from '../../engine/model.ts';
import { historyStart } from '../reconcile/destination-end.ts';
import type { Outage } from './outages.ts';
import type { Registered } from './register.ts';

/** Worst first. `reconciled`: complete runs of each of the source's flows have covered it since. */
export const FATES = ['gone', 'listable', 'retrying', 'acknowledged', 'retried', 'reconciled', 'unlikely'] as const;

/** A stretch in which a source's events could not be stored. It is whole, though the window asked for may cut it. */
export interface Gap extends Pick<Outage, 'from' | 'to' | 'cause' | 'requests'> {
  verdict: (typeof FATES)[number];
  /** Those that have not been recovered. */
  flows: string[];
  /** For `retrying`. */
  retriesUntil: number | null;
  summary: Text;
}

export interface Circumstances {
  engine: Engine;
  source: Source;
  now: number;
  acknowledgements: Map<string, Acknowledgement>;
}

export const isOpen = ({ verdict }: Gap) => verdict === 'gone' || verdict === 'listable';

/** The code of the finding that tells of an outage. */
export function codeOfOutage({ cause }: Pick<Outage, 'cause'>): string {
  if (cause === 'unpolled') return 'poll-gap';
  return cause === 'tooLarge' || cause === 'unstored' ? 'events-refused' : 'gap-open';
}

/** An outage in parts, each with what became of its events. An event is retried only for so long after it happened. */
export function gapsOf(outage: Registered, { engine, source, now, acknowledgements }: Circumstances): Gap[] {
  const { reader, retriesForMs } = source;
  const { cause, requests } = outage;
  const lacking = Object.entries(outage.lacking).filter(([flow]) => engine.flows.get(flow)?.source === source);
  const isRetried = retriesForMs > 0 && ['down', 'unstored', 'forged'].includes(cause);
  const retriedFrom = isRetried ? outage.to - retriesForMs : Infinity;
  const listedFrom = reader ? historyStart(reader.historyMs ?? Infinity, now) : Infinity;
  const reconciledFrom = Math.max(-Infinity, ...lacking.map(([, until]) => until));
  const inside = [retriedFrom, listedFrom].filter((at) => at < reconciledFrom);
  const cuts = [...inside, reconciledFrom].filter((at) => at > outage.from && at < outage.to).sort((a, b) => a - b);
  const acknowledgement = acknowledgements.get(
    topicOf({ code: codeOfOutage(outage), flow: null, subject: source.name }),
  );
  const period = formatDuration(retriesForMs);

  function fateOf(from: number, to: number): [Gap['verdict'], Text, retriesUntil?: number] {
    if (from >= reconciledFrom && (to > from || lacking.length === 0))
      return ['reconciled', say('losses.gapReconciled')];
    if (outage.isUnlikely && cause === 'forged') return ['unlikely', say('losses.gapStray')];
    if (acknowledgement && outage.mark <= acknowledgement.mark && !outage.isOngoing)
      return ['acknowledged', say('acknowledge.by', { who: acknowledgement.who })];
    if (from < listedFrom && from >= retriedFrom) {
      const until = (outage.isOngoing ? from : to) + retriesForMs;
      if (until < now) return ['retried', say('losses.gapRetried', { period })];
      return ['retrying', say('losses.gapRetrying', { until: describeTime(until, engine.timezone) }), until];
    }
    if (outage.isUnlikely) return ['unlikely', say('losses.gapBrief')];
    if (from >= listedFrom) return ['listable', say('losses.gapListable')];
    const sender = isRetried ? say('losses.senderGivesUp', { period }) : say('losses.senderNeverRetries');
    return ['gone', say('losses.gapGone', { sender, hasList: reader !== undefined })];
  }

  const what =
    requests === null ? say(`losses.${cause}`) : say('losses.refused', { cause: say(`losses.${cause}`), requests });
  return [outage.from, ...cuts].map((from, at) => {
    const to = cuts[at] ?? outage.to;
    const [verdict, fate, retriesUntil = null] = fateOf(from, to);
    const flows = verdict === 'reconciled' ? [] : lacking.filter(([, until]) => until >= from).map(([flow]) => flow);
    return {
      from,
      to,
      cause,
      requests,
      verdict,
      flows,
      retriesUntil,
      summary: say('losses.gap', { cause: what, fate }),
    };
  });
}
