import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { outlineOfConfig, storeLocation } from '../../config/outline.ts';
import { readConfig } from '../../config/read.ts';
import { worded } from '../../core/sentences/index.ts';
import { statusOf } from '../../engine/status.ts';
import type { Verdict } from '../../library/types.ts';
import { relayStatusOf } from '../../relay/status.ts';
import { openStore } from '../../store/index.ts';
import { addCommand, isInteractive, noteMissingStore, print, stopSignal, type CommonFlags } from '../command.ts';
import { relayText } from '../relay-text.ts';
import { statusText } from '../status-text.ts';

const WATCH_EVERY_MS = 2000;

/** It loads the whole product, which a prompt or a monitor that wants only the counts need not wait for. */
async function loadVerdict(flags: CommonFlags & { verdict?: boolean }): Promise<Verdict | undefined> {
  const { readVerdict } = await import('../verdict.ts');
  return readVerdict(
    flags,
    ({ doctor }) => doctor.verdict(),
    () => {},
  ).catch((error: unknown) => {
    // The counts need only `store`, so a config that lacks a secret here does not keep them from a person.
    if (flags.verdict) throw error;
    return undefined;
  });
}

export function register(program: Command): void {
  addCommand(program, 'status', 'count the jobs in each state, with rates, holds and refused requests')
    .option('-w, --watch', 'keep it up to date until Ctrl-C')
    .option('--verdict', "add the doctor's verdict, which needs the whole config (default: at a terminal)")
    .action(async (flags: CommonFlags & { watch?: boolean; verdict?: boolean }) => {
      const config = readConfig(flags.config, ['store']);
      const stop = flags.watch ? stopSignal() : undefined;
      do {
        const verdict = (flags.verdict ?? isInteractive(flags)) ? await loadVerdict(flags) : undefined;
        const store = await openStore({ location: storeLocation(config), inline: true, ifMissing: noteMissingStore });
        try {
          const snapshot = await store.snapshot();
          const status = statusOf(snapshot, outlineOfConfig(config));
          const relays = await relayStatusOf(store, snapshot, status.relays, config.options.relays);
          if (stop && process.stdout.isTTY) console.clear();
          print(flags, worded({ ...status, relays, verdict }), () =>
            statusText(worded(status), relayText(worded(relays)), verdict),
          );
        } finally {
          await store.close();
        }
        if (stop) await delay(WATCH_EVERY_MS, undefined, { signal: stop }).catch(() => {});
      } while (stop && !stop.aborted);
    });
}
