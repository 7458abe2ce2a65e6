import type { Backend, StoreOptions } from '../backend.ts';
import type { Setting } from '../tx.ts';
import { valueOf } from './answer.ts';
import { SqliteDatabase } from './database.ts';

/** SQLite on the calling thread. */
export function openInline({ location, clock, random = Math.random }: StoreOptions): Backend {
  const setting: Setting = { policies: new Map(), random };
  const database = new SqliteDatabase(location, setting, () => clock?.now() ?? Date.now());
  let last: Promise<unknown> = Promise.resolve();
  return {
    isRemote: false,
    configure(policies) {
      setting.policies = new Map(policies.map((policy) => [policy.name, policy]));
    },
    submit(requests) {
      const answers = last.then(() => database.execute(requests));
      last = answers;
      return requests.map(async (_, at) => valueOf((await answers)[at]));
    },
    close: () => last.then(() => database.close()),
  };
}
