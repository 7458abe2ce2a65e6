import { codeOf } from '../core/errors.ts';
import { worded } from '../core/sentences/index.ts';
import { storeFailure } from '../doctor/findings/store.ts';
import { verdictWithout } from '../doctor/verdict.ts';
import type { Refloat, Verdict } from '../index.ts';
import type { CommonFlags } from './command.ts';
import { withApp } from './open.ts';

/** A store that cannot even be opened is a verdict too. */
export function readVerdict(
  flags: CommonFlags,
  ask: (app: Refloat) => Promise<Verdict>,
  ifStoreMissing: (error: Error) => void,
): Promise<Verdict> {
  return withApp(flags, ask, { ifStoreMissing }).catch((error: unknown) => {
    if (codeOf(error) !== 'store_failed') throw error;
    return worded(verdictWithout(storeFailure('store-down', error), null, Date.now()));
  });
}
