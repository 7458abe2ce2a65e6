import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { outlineOfConfig, storeLocation } from '../../config/outline.ts';
import { readConfig } from '../../config/read.ts';
import { worded } from '../../core/sentences/index.ts';
import { statusOf } from '../../engine/status.ts';
import { relayStatusOf } from '../../relay/status.ts';
import { openStore } from '../../store/index.ts';
import { type CommonFlags, addCommand, noteMissingStore, print, stopSignal } from '../command.ts';
import { relayText } from '../relay-text.ts';
import { statusText } from '../status-text.ts';

const WATCH_EVERY_MS = 2000;

export function register(program: Command): void {
  addCommand(program, 'status', 'count the jobs in each state, with rates, holds and refused requests')
    .option('-w, --watch', 'keep it up to date until Ctrl-C')
    .action(async (flags: CommonFlags & { watch?: boolean }) => {
      const config = readConfig(flags.config, ['store']);
      const stop = flags.watch ? stopSignal() : undefined;
      do {
        const store = await openStore({ location: storeLocation(config), inline: true, ifMissing: noteMissingStore });
        try {
          const snapshot = await store.snapshot();
          const status = statusOf(snapshot, outlineOfConfig(config));
          const relays = await relayStatusOf(store, snapshot, status.relays, config.options.relays);
          if (stop && process.stdout.isTTY) console.clear();
          print(flags, worded({ ...status, relays }), () => statusText(worded(status), relayText(worded(relays))));
        } finally {
          await store.close();
        }
        if (stop) await delay(WATCH_EVERY_MS, undefined, { signal: stop }).catch(() => {});
      } while (stop && !stop.aborted);
    });
}
