import { MINUTE, SECOND, formatDuration } from '../../src/core/units.ts';
import type { Shown } from './destination.ts';
import type { Random } from './random.ts';
import { sell } from './shop-steps.ts';
import { type Step, type World, destinationOf } from './world.ts';

function stumble(world: World, random: Random): void {
  const stumble = random.pick([
    'stores, then answers 502',
    'stores, then answers 502',
    'answers 500',
    'stores after the timeout',
    'answers 201 and loses it',
  ]);
  destinationOf(world).stumbles.push(...Array.from({ length: random.pick([1, 1, 2, 6]) }, () => stumble));
  if (random.chance(0.6)) sell(world, random);
}

/** Gives when it ends. */
function spell({ story, time }: World, random: Random, what: string): number {
  const ms = random.pick([3 * SECOND, 20 * SECOND, 2 * MINUTE]);
  story.tell(`for ${formatDuration(ms)}, ${what}`);
  return time.now() + ms;
}

function deploy(world: World, random: Random): void {
  const status = random.pick([400, 401, 404, 422, 503]);
  destinationOf(world).refusal = { status, until: spell(world, random, `the destination answers ${status}`) };
  if (random.chance(0.6)) sell(world, random);
}

function breakReads(world: World, random: Random): void {
  destinationOf(world).readsFailUntil = spell(world, random, 'the destination cannot be read');
}

function slowIndex(world: World, random: Random): void {
  const lagMs = random.pick([15 * SECOND, MINUTE]);
  const until = spell(world, random, `reads show a write ${formatDuration(lagMs)} late`);
  destinationOf(world).slowIndex = { lagMs, until };
}

const altering = (what: string, change: (records: Shown[]) => Shown[]) => (world: World, random: Random) => {
  const destination = destinationOf(world);
  const item = random.pick(world.shop.items.filter(({ name }) => destination.held(name).length > 0));
  if (item) destination.alter(item.name, what, change);
};

function crash(world: World, random: Random): void {
  const { server, time } = world;
  const when = random.pick(['now', 'mid-way', 'as a write lands']);
  if (when === 'now') return server.crash();
  if (when === 'mid-way') time.interrupt(random.between(1, 40), () => server.crash());
  else destinationOf(world).onLanding = () => server.crash();
  if (random.chance(0.6)) sell(world, random);
}

async function stop({ server, story }: World, random: Random): Promise<void> {
  const grace = random.pick(['0s', '20s']);
  story.tell(`Refloat is stopped, with a grace of ${grace}`);
  await server.stop(grace);
}

export const FAULT_STEPS: Step[] = [
  { name: 'stumble', weight: 8, play: stumble },
  { name: 'deploy', weight: 3, play: deploy },
  { name: 'break reads', weight: 1.5, play: breakReads },
  { name: 'slow index', weight: 1, play: slowIndex },
  { name: 'lose', weight: 3, play: altering('lost by the destination', () => []) },
  { name: 'double', weight: 2, play: altering('doubled by the destination', (all) => [...all, ...all.slice(0, 1)]) },
  {
    name: 'edit there',
    weight: 2,
    play: altering('its total is edited at the destination', (all) => all.map((each) => ({ ...each, total: -1 }))),
  },
  { name: 'crash', weight: 3, play: crash },
  { name: 'stop', weight: 1, play: stop },
];
