import type { Window } from '../core/ports/reader.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { readAcknowledgements } from '../engine/acknowledgements.ts';
import type { Engine } from '../engine/model.ts';
import { FATES, type Gap, gapsOf, isOpen } from './gaps/fate.ts';
import { countOf } from './gaps/outages.ts';
import { LOOK_BACK_MS, type Register, type Registered, readRegisters } from './gaps/register.ts';
import { flowsOf } from './settings.ts';

export type { Gap };
export { LOOK_BACK_MS };

export interface SourceLosses {
  source: string;
  flows: string[];
  /** Those of them that have a gap which can still be recovered. */
  toRecover: string[];
  /** Events received in the window, counted by the five minutes. */
  stored: number;
  /** The worst of its gaps, or `stored` if it has none. */
  verdict: 'stored' | Gap['verdict'];
  summary: Text;
  gaps: Gap[];
}

export interface Losses {
  window: { from: number; to: number };
  sources: SourceLosses[];
}

function summaryOf({ source, hasReceived }: Register, verdict: SourceLosses['verdict'], toRecover: string[]): Text {
  if (!source.sender && verdict !== 'gone') return say('losses.notPushed');
  if (source.sender && !hasReceived) return say('losses.neverReceived', { hasList: source.reader !== undefined });
  if (verdict !== 'listable') return say(`losses.${verdict}`);
  return say('losses.listable', { flows: toRecover });
}

/** For each source, what became of the events of a window. With no start given, open gaps of any age are included. */
export async function losses(engine: Engine, asked: Window = {}): Promise<Losses> {
  const now = await engine.store.now();
  const to = Math.min(asked.to ?? now, now);
  const window = { from: asked.from ?? to - LOOK_BACK_MS, to };
  const acknowledgements = await readAcknowledgements(engine.store);
  // A run of refusals may have begun before the window.
  const { registers, counts } = await readRegisters(engine, now, Math.max(0, window.from - LOOK_BACK_MS));
  const meets = (from: number, until: number) => until >= window.from && from <= window.to;

  const sources = registers.map((register): SourceLosses => {
    const { source, outages, hasReceived } = register;
    const flows = flowsOf(engine, source).map(({ name }) => name);
    const lacking = Object.fromEntries(flows.map((flow) => [flow, to]));
    const unheard: Registered = { ...window, cause: 'down', requests: null, mark: to, isOngoing: true, lacking };
    const gaps = [...(source.sender && !hasReceived ? [unheard] : []), ...outages].flatMap((outage) => {
      // What a source forgot is older than most windows, so it also counts in the one in which that was seen.
      const wasSeen = outage.seenAt !== undefined && meets(outage.seenAt, outage.seenAt);
      const isStanding = (gap: Gap) => asked.from === undefined && gap.from <= to && isOpen(gap);
      return gapsOf(outage, { engine, source, now, acknowledgements }).filter(
        (gap) => wasSeen || meets(gap.from, gap.to) || isStanding(gap),
      );
    });
    const verdict =
      FATES.find((fate) => gaps.some((gap) => gap.verdict === fate)) ?? (source.sender ? 'stored' : 'listable');
    const toRecover = flows.filter((flow) =>
      gaps.some((gap) => gap.verdict === 'listable' && gap.flows.includes(flow)),
    );
    const own = counts.filter(({ scope, at, to }) => scope === `source:${source.name}` && meets(at, to - 1));
    const summary = summaryOf(register, verdict, toRecover);
    return { source: source.name, flows, toRecover, stored: countOf(own, 'received'), verdict, summary, gaps };
  });
  return { window, sources };
}
