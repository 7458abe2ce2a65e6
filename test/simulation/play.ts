import { MINUTE, SECOND } from '../../src/core/units.ts';
import { reachGreen } from './advice.ts';
import { judgeRun } from './commands.ts';
import { Destination } from './destination.ts';
import { Judge } from './judge.ts';
import { Operator } from './operator.ts';
import { plotOf } from './plot.ts';
import { Random } from './random.ts';
import { Server } from './server.ts';
import { describe, firstSettings, flowsOf } from './settings.ts';
import { Shop } from './shop.ts';
import type { Disk, Stores } from './stores.ts';
import { Story } from './story.ts';
import { Time } from './time.ts';
import type { World } from './world.ts';

function createWorld(seed: number, time: Time, disk: Disk): World {
  const random = new Random(seed, 'world');
  const story = new Story(time);
  const world = { time, story, shop: new Shop(time, story) } as World;
  world.judge = new Judge(world);
  const latencyMs = random.pick([0, 0, 200]);
  const lagMs = random.pick([0, 0, 3 * SECOND]);
  const destination = (name: 'books' | 'newBooks') =>
    Object.assign(new Destination(time, story, world.judge.witness(name)), { latencyMs, lagMs });
  world.destinations = { books: destination('books'), newBooks: destination('newBooks') };
  world.server = new Server({ ...firstSettings(random), repairs: seed % 3 === 0 }, { ...world, disk, random });
  world.operators = [new Operator('Operator A', world), new Operator('Operator B', world)];
  story.tell(`${describe(world.server.settings)}. A call takes ${latencyMs} ms, and reads lag ${lagMs} ms.`);
  return world;
}

/** Gives a function that shows the judge the runs that the schedule has made since it was last called. */
function followSchedule(world: World): () => Promise<void> {
  const { server, shop, time } = world;
  const judged = new Set<string>();
  let listings = 0;
  const look = async () => {
    const { process } = server;
    if (!process || listings === shop.listings) return;
    listings = shop.listings;
    for (const { name } of flowsOf(server.settings)) {
      const { items } = await process.app.recovery.runs(name, { limit: 3 });
      for (const run of items
        .filter(({ id, who }) => ['schedule', 'refloat'].includes(who) && !judged.has(id))
        .reverse()) {
        if (run.complete) await judgeRun(world, process.app, run);
        if (run.complete) judged.add(run.id);
        else if (run.endedAt === run.startedAt) listings = -1;
      }
    }
  };
  return async () => {
    const { process } = server;
    await time.until(
      look().catch((error: unknown) => (process?.isDead ? undefined : Promise.reject(error))),
      MINUTE,
    );
  };
}

async function tell(seed: number, world: World, skipped: ReadonlySet<number>): Promise<void> {
  const { server, story, time } = world;
  const judgeScheduledRuns = followSchedule(world);
  await server.start();
  await time.advance(SECOND);
  for (const [at, { step, pauseMs }] of plotOf(seed).entries()) {
    if (story.failure || skipped.has(at)) continue;
    const random = new Random(seed, at);
    if (random.chance(0.75) && !server.process) {
      story.tell('Refloat is started');
      await server.start();
    }
    await step.play(world, random);
    await time.advance(pauseMs);
    await judgeScheduledRuns();
  }
  if (!story.failure) await reachGreen(world);
}

/** Plays one seed, without the steps that are `skipped`. It takes over the process's clock and chance. */
export async function play(seed: number, stores: Stores, skipped: ReadonlySet<number> = new Set()): Promise<Story> {
  const disk = stores.open(new Random(seed, 'store'), () => time);
  const time: Time = new Time(disk.nextTransaction);
  time.takeOver();
  Math.random = new Random(seed, 'product').next;
  const world = createWorld(seed, time, disk);
  const { story, server } = world;
  const onStrayError = (error: unknown) => {
    // A process that has been killed finds its store closed.
    if ((error as { code?: string }).code !== 'closed') story.fail(0, (error as Error).stack ?? String(error));
  };
  process.on('unhandledRejection', onStrayError);
  await tell(seed, world, skipped).catch((error: Error) => story.fail(0, error.stack ?? error.message));
  story.end();
  server.crash();
  await time.advance(0);
  process.off('unhandledRejection', onStrayError);
  await disk.discard();
  return story;
}

/** Leaves out every step without which the seed still fails in the same way. */
export async function shorten(seed: number, stores: Stores, failed: Story): Promise<Story> {
  const skipped = new Set<number>();
  let story = failed;
  for (let at = plotOf(seed).length - 1; at >= 0; at--) {
    const shorter = await play(seed, stores, new Set([...skipped, at]));
    if (shorter.failure?.judgement !== story.failure?.judgement) continue;
    skipped.add(at);
    story = shorter;
  }
  return story;
}
