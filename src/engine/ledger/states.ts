import type { PrunePosition } from '../../store/ops/prune.ts';
import type { State } from '../../store/ops/states.ts';
import type { Engine, Flow } from '../model.ts';

/** The newest state of every key that a `latest` flow knows. */
export async function statesOf({ engine, flow }: { engine: Engine; flow: Flow }): Promise<State[]> {
  const pages: State[][] = [];
  for (const kept of ['whole', 'pruned'] as const) {
    for (let after: PrunePosition | null = [0, 0]; after;) {
      const page: { items: State[]; next: PrunePosition | null } = await engine.store.states(flow.name, kept, after);
      pages.push(page.items);
      after = page.next;
    }
  }
  return pages.flat();
}

/** Whether each key's newest payload may be needed again, however long ago that key changed. */
export function keepsStates({ lookups }: Pick<Engine, 'lookups'>, flow: Flow): boolean {
  const isPreloaded = (name: string) => lookups.get(name)?.isPreloaded === true;
  return (
    flow.whenGone !== undefined || (flow.policy.mode === 'latest' && Object.keys(flow.lookups ?? {}).some(isPreloaded))
  );
}
