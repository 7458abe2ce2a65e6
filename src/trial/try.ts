import type { Entry } from '../core/job.ts';
import { say, type Text } from '../core/sentences/index.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { type Sample, samplePages, type Samples } from './samples.ts';
import { Tester } from './tester.ts';
import { takingTurns } from './turns.ts';
import type { Trial } from './types.ts';

export interface TryOptions {
  /** The most items to give, and the most failed ones to give beyond those. All are tried. The default is 10,000. */
  limit?: number | undefined;
  signal?: AbortSignal | undefined;
}

interface Part {
  sample: Sample;
  entry: Entry;
  item: number | null;
}

/** Says of each key whether it has been seen, which in a `once` flow keeps its event from being sent. */
function repeatFinder({ store }: Engine, flow: Flow) {
  const places = new Map<string, Text>();
  return async (parts: Part[]): Promise<Map<Part, Text>> => {
    const repeats = new Map<Part, Text>();
    if (flow.policy.mode !== 'once') return repeats;
    const keyed = parts.filter(({ entry }) => !entry.aside);
    const keys = keyed.map(({ entry }) => entry.key);
    const holders = new Map((await store.jobsByKey(flow.name, keys)).map(({ key, id }) => [key, id]));
    for (const part of keyed) {
      const id = holders.get(part.entry.key);
      const place = places.get(part.entry.key);
      if (id !== undefined && id !== part.sample.job) repeats.set(part, say('try.keyIsKnown', { id }));
      else if (place !== undefined) repeats.set(part, say('try.keyRepeats', { place }));
      else places.set(part.entry.key, part.sample.place);
    }
    return repeats;
  };
}

/** What the flow would make of each sample. Nothing is stored or sent. */
export async function trySamples(
  engine: Engine,
  flow: Flow,
  samples: Samples,
  options: TryOptions = {},
): Promise<Trial> {
  const { limit = 10_000, signal } = options;
  const tester = new Tester(engine, flow);
  const giveWay = takingTurns(signal);
  const findRepeats = repeatFinder(engine, flow);
  const trial: Trial = { records: 0, ready: 0, filtered: 0, failed: 0, omitted: 0, items: [] };

  for await (const page of samplePages(engine, flow, samples, signal)) {
    const parts: Part[] = [];
    for (const sample of page) {
      await giveWay();
      for (const [at, entry] of (await tester.entriesOf(sample.event)).entries())
        parts.push({ sample, entry, item: flow.split && entry.headers !== sample.event.headers ? at + 1 : null });
    }
    trial.records += page.length;
    const repeats = await findRepeats(parts);
    for (const part of parts) {
      await giveWay();
      const tested = await tester.test(part.entry, part.sample.job);
      trial[tested.preview ? 'ready' : tested.error === undefined ? 'filtered' : 'failed']++;
      if (trial.items.length >= limit && (tested.error === undefined || trial.failed > limit)) {
        trial.omitted++;
        continue;
      }
      const shown = tester.shown(tested);
      trial.items.push({
        place: part.sample.place,
        item: part.item,
        ...shown,
        reason: repeats.get(part) ?? shown.reason,
      });
    }
  }
  return trial;
}
