import { suggest } from '../core/suggest.ts';
import type { Flow } from '../engine/model.ts';
import { type GivenAfter, mistake } from './schemas.ts';

function refuseCircle(flow: Flow, behind: string[] = []): void {
  const chain = [...behind, flow.name];
  if (behind.includes(flow.name)) {
    throw mistake(
      ['flows', flow.name, 'after'],
      `These flows would wait for one another for ever: ${chain.slice(behind.indexOf(flow.name)).join(' after ')}.`,
    );
  }
  for (const earlier of flow.after ?? []) refuseCircle(earlier.flow, chain);
}

function refuseStrayResult({ name, transform, after = [] }: Flow): void {
  const known = after.map(({ flow }) => flow.name);
  const stray = transform?.paths.find(([root, link]) => root === 'after' && !known.includes(link ?? known[0] ?? ''));
  if (!stray) return;
  throw mistake(
    ['flows', name, 'transform'],
    `This flow does not run after "${stray[1] ?? ''}", so ${stray.join('.')} would always be missing.`,
    'Name that flow in `after`.',
  );
}

/** Joins each flow to those that it runs `after`. */
export function linkChains(flows: Map<string, Flow>, given: Map<string, GivenAfter>): void {
  for (const [name, after] of given) {
    (flows.get(name) as Flow).after = after.map(([earlier, key]) => {
      const flow = flows.get(earlier);
      if (!flow)
        throw mistake(['flows', name, 'after'], `There is no flow "${earlier}".`, suggest(earlier, [...flows.keys()]));
      flow.policy.isAwaited = true;
      return { flow, key };
    });
  }
  for (const flow of flows.values()) {
    refuseCircle(flow);
    refuseStrayResult(flow);
  }
}
