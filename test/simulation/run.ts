// npm run simulate -- --seeds 1000 [--from 1] [--store postgres] [--undo RULE]
import { parseArgs } from 'node:util';
import { undo } from './undo.ts';

const { values: flags } = parseArgs({
  options: {
    seeds: { type: 'string', default: '200' },
    from: { type: 'string', default: '1' },
    store: { type: 'string', default: 'sqlite' },
    /** Takes one of the ledger's rules out of the product, to show that the simulation notices. */
    undo: { type: 'string' },
    /** Goes on after a failure, and gives each a line in place of its story. */
    'keep-going': { type: 'boolean' },
    /** Prints every story, uncut. */
    whole: { type: 'boolean' },
    /** Prints a digest of every story, to compare two runs. */
    digests: { type: 'boolean' },
  },
});
const first = Number(flags.from);
const count = Number(flags.seeds);
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(count) || count < 1)
  throw new Error('--seeds and --from take whole numbers.');
if (flags.store !== 'sqlite' && flags.store !== 'postgres') throw new Error('--store is sqlite or postgres.');

// Else each start would run git.
process.env.REFLOAT_COMMIT = '0000000';
const requireUndone = flags.undo === undefined ? undefined : undo(flags.undo);
const { play, shorten } = await import('./play.ts');
const { postgresStores, sqliteStores } = await import('./stores.ts');
// The product loads these when it first needs them, and a seed must play the same whether or not it is the first.
for (const path of [
  'doctor/examine',
  'core/cron',
  'connectors/none/sender',
  'store/transfer/backup',
  'store/transfer/restore',
])
  await import(`../../src/${path}.ts`);
requireUndone?.();

// The throwaway PostgreSQL is stopped at exit, which a signal alone would skip.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

const stores = flags.store === 'postgres' ? await postgresStores() : sqliteStores();
const started = process.cpuUsage();
let passed = 0;
let failed = 0;
for (let seed = first; seed < first + count && (failed === 0 || flags['keep-going']); seed++) {
  const story = await play(seed, stores);
  if (flags.digests) console.log(`Seed ${seed}: ${story.digest()}`);
  if (flags.whole) console.log(`Seed ${seed}:\n${story.text({ whole: true })}`);
  if (!story.failure) {
    passed++;
    continue;
  }
  failed++;
  const isBrief = flags['keep-going'] || flags.whole || flags.undo;
  const told = isBrief ? story : await shorten(seed, stores, story);
  const { judgement, about = 'in all', text } = told.failure ?? story.failure;
  console.log(`Seed ${seed} fails judgement ${judgement}, ${about}: ${text.split('\n')[0]}`);
  if (isBrief) continue;
  console.log(told.text());
  console.log(`To see all of it: npm run simulate -- --from ${seed} --seeds 1 --store ${flags.store} --whole`);
}
const { user, system } = process.cpuUsage(started);
const cost =
  failed > 0 && !flags['keep-going'] ? '' : `, at ${Math.round((user + system) / 1000 / count)} ms of CPU each`;
console.log(`${passed} seeds passed and ${failed} failed on ${flags.store}${cost}.`);
await stores.close();
process.exitCode = failed > 0 ? 1 : 0;
