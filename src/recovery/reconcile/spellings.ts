import { spellingsOfUuid, storedUuid } from '../../core/uuid.ts';
import type { FlowContext } from '../flow-context.ts';

/** Listed keys as the flow spells them. A database gives a UUID back in its own spelling, whichever it was sent in. */
export async function inFlowsSpelling({ engine, flow }: FlowContext, listed: string[]): Promise<string[]> {
  const knownAmong = async (keys: string[]) =>
    keys.length > 0 ? (await engine.store.jobsByKey(flow.name, keys)).map(({ key }) => key) : [];
  const uuids = listed.filter((key) => key.length === 36 && storedUuid(key) === key);
  const known = new Set(await knownAmong(uuids));
  const others = await knownAmong(uuids.filter((key) => !known.has(key)).flatMap(spellingsOfUuid));
  if (others.length === 0) return listed;
  const spellings = new Map(others.map((key) => [storedUuid(key), key]));
  return listed.map((key) => spellings.get(key) ?? key);
}
