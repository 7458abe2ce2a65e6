import { DAY, HOUR, MINUTE } from '../../src/core/units.ts';
import type { Letter } from '../../src/index.ts';
import * as commands from './commands.ts';
import type { Desk } from './operator.ts';
import type { Random } from './random.ts';
import { type Settings, describe, flowsOf, someChange } from './settings.ts';
import type { Step, World } from './world.ts';

type Command = (desk: Desk, flow: string, random: Random) => Promise<unknown>;

/** One of the two begins it, and the story goes on meanwhile. */
const command = (name: string, weight: number, run: Command): Step => ({
  name,
  weight,
  play({ operators, server }, random) {
    const flow = random.pick(flowsOf(server.settings)).name;
    void random.pick(operators).run((desk) => run(desk, flow, random));
  },
});

const onALetter =
  (run: (desk: Desk, letter: Letter) => Promise<unknown>): Command =>
  async (desk, flow, random) => {
    const letter = random.pick(await commands.openLetters(desk, flow));
    if (letter) await run(desk, letter);
  };

function takeRisk({ world: { judge } }: Desk, { flow, key }: Letter): void {
  judge.of(judge.itemOf(flow, key)?.name ?? key).risks++;
}

const reconcile: Command = (desk, flow, random) => {
  const to = desk.world.time.now();
  const window = random.chance(0.3) ? {} : { from: to - random.pick([10 * MINUTE, 2 * HOUR, DAY]), to };
  return commands.reconcile(desk, flow, { ...window, dryRun: random.chance(0.15) });
};

const recover: Command = (desk, flow, random) => {
  const { time, shop, judge } = desk.world;
  const acceptDuplicates = random.chance(0.05);
  if (acceptDuplicates) for (const { name } of shop.items) judge.of(name).risks++;
  const from = random.chance(0.5) ? undefined : time.now() - random.pick([HOUR, 3 * DAY]);
  return commands.recover(desk, flow, { from, acceptDuplicates, checked: 'Counted.' });
};

const explain: Command = async (desk, flow, random) => {
  const run = (await desk.app.recovery.runs(flow)).items.find(({ complete }) => complete);
  const difference = run && random.pick((await desk.app.recovery.differences(run.id)).items);
  if (run && difference) await commands.explain(desk, run, difference);
};

const pause: Command = async ({ app, who, tell }, flow) => {
  tell(`pauses ${flow}`);
  await app.pause(flow, { who });
};

export async function changeConfig(world: World, change: Partial<Settings>): Promise<void> {
  const { server, story, judge } = world;
  story.tell(`the config is changed to ${describe(change)}`);
  judge.configChanged(change);
  await server.reload({ ...server.settings, ...change });
  judge.configChanged(change);
}

async function backUp({ server, story }: World): Promise<void> {
  if (server.process) story.tell('the store is backed up');
  await server.backUp();
}

async function restore(world: World, random: Random): Promise<void> {
  const { server, story, judge } = world;
  const backup = random.pick(server.backups.slice(-2));
  if (!backup) return backUp(world);
  server.crash();
  story.tell(`the disk is lost, and backup ${server.backups.indexOf(backup) + 1} is restored`);
  await server.restore(backup.file, 'Operator A');
  judge.restored(backup.at);
}

export const OPERATOR_STEPS: Step[] = [
  command('pause', 2, pause),
  command('resume', 3, commands.resume),
  command('reconcile', 7, reconcile),
  command('replay', 6, (desk, flow) => commands.replay(desk, { flow })),
  command('recover', 7, recover),
  command('abandon', 1.5, commands.abandon),
  command('edit', 3, onALetter(commands.edit)),
  command('discard', 1, onALetter(commands.discard)),
  command('explain', 1, explain),
  command('ask the doctor', 3, commands.examine),
  command(
    'take a risk',
    1,
    onALetter((desk, letter) => {
      takeRisk(desk, letter);
      return commands.replay(desk, { flow: letter.flow, ids: [letter.id] }, { acceptDuplicates: true });
    }),
  ),
  { name: 'press Stop', weight: 2, play: ({ operators }, random) => random.pick(operators).stop() },
  {
    name: 'change the config',
    weight: 5,
    play: (world, random) => changeConfig(world, someChange(world.server.settings, random)),
  },
  { name: 'back up', weight: 4, play: backUp },
  { name: 'restore', weight: 1, play: restore },
];
