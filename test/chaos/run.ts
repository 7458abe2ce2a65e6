import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { wholeNumber } from '../../src/cli/arguments.ts';
import { parseDuration } from '../../src/core/units.ts';
import { runChaos } from './chaos.ts';
import { runSoak } from './soak.ts';

/** How often each fault strikes for every 100 kills. */
const MIX = {
  kill: 100,
  killAll: 4,
  stop: 4,
  stall: 4,
  freeze: 3,
  pauseInBacklog: 2,
  pauseAtLookUp: 2,
  halfOpen: 2,
  fullDisk: 4,
  databaseRestart: 4,
  outage: 4,
  clockAhead: 4,
  clockBack: 4,
};

const flags = new Command('npm run chaos --')
  .addOption(new Option('--store <kind>', 'one store instead of both').choices(['sqlite', 'postgres']))
  .option('--seed <number>', 'decides the events and the faults', wholeNumber, 1)
  .option('--events <number>', 'at least this many webhooks for each store', wholeNumber, 100_000)
  .option('--kills <number>', 'kills for each store; the other faults scale with it', wholeNumber, 100)
  .option('--soak <duration>', 'instead of faults, a steady load with pruning, such as 30m')
  .option('--rate <number>', 'webhooks a second in a soak', wholeNumber, 100)
  .option('--cli <file>', 'the build to test', resolve(import.meta.dirname, '../../dist/cli/main.js'))
  .parse()
  .opts();

const ms = flags.soak && parseDuration(flags.soak);
if (flags.soak && !ms) throw new Error(`"${flags.soak}" is not a duration. Write it like 30m.`);
// Exiting, unlike being ended by the signal, takes the servers down too.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));

const plan = Object.fromEntries(Object.entries(MIX).map(([name, n]) => [name, Math.ceil((n * flags.kills) / 100)]));
for (const store of flags.store ? [flags.store] : ['sqlite', 'postgres']) {
  const common = { cli: resolve(flags.cli), store, seed: flags.seed };
  console.log(`${store}, seed ${flags.seed}`);
  const { problems, ...report } = ms
    ? await runSoak({ ...common, ms, perSecond: flags.rate, onSample: console.log })
    : await runChaos({ ...common, events: flags.events, plan, onFault: (name) => process.stdout.write(`${name} `) });
  console.log('\n', report);
  console.log(problems.length === 0 ? `${store}: passed` : `${store}: FAILED\n${problems.join('\n')}`);
  if (problems.length > 0) process.exitCode = 1;
}
