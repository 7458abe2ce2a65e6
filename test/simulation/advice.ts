// Judgement 3: once the faults have ended, a person who does what Refloat says, and nothing cleverer, reaches green.
import { HOUR, MINUTE } from '../../src/core/units.ts';
import type { Difference, Run } from '../../src/index.ts';
import * as commands from './commands.ts';
import { changeConfig } from './operator-steps.ts';
import type { Desk } from './operator.ts';
import { flowsOf } from './settings.ts';
import { START } from './time.ts';
import { type World, destinationOf } from './world.ts';

/** Before each round. Retries and findings about the last hour take a while to end by themselves. */
const WAITS_MS = [2 * MINUTE, MINUTE, MINUTE, 10 * MINUTE, MINUTE, 2 * HOUR, MINUTE, 2 * HOUR, MINUTE, MINUTE];

async function carryOnRecovering(desk: Desk, flow: string): Promise<void> {
  const { window } = await desk.app.recovery.propose(flow);
  const { stop, after } = await commands.recover(desk, flow, { from: window ? undefined : START, checked: 'Counted.' });
  if (stop?.code === 'differences' && after) {
    for (const difference of (await desk.app.recovery.differences(after.id)).items)
      if (!difference.explanation) await correct(desk, after, difference);
  }
  if (stop?.code !== 'not-idempotent') return;
  // Nothing else is true of this destination, so the way on is by hand.
  await commands.abandon(desk, flow);
  await commands.reconcile(desk, flow, {});
  await commands.resume(desk, flow);
}

async function liftHolds(desk: Desk, flow: string): Promise<void> {
  const holds = (await desk.app.status()).flows[flow]?.holds.map(({ name }) => name) ?? [];
  const { items: incidents } = await desk.app.recovery.incidents({ flow, open: true });
  if (holds.includes('restore') || incidents.length > 0) await carryOnRecovering(desk, flow);
  if (holds.includes('person') || holds.includes('breaker')) await commands.resume(desk, flow);
}

async function sendLetters(desk: Desk, flow: string): Promise<void> {
  const letters = await commands.openLetters(desk, flow);
  if (letters.length === 0) return;
  for (const letter of letters) if (letter.cause === 'invalid') await commands.edit(desk, letter);
  const { inDoubt, stop } = await commands.replay(desk, { flow });
  const mustCheck = inDoubt > 0 || stop?.code === 'empty-destination';
  for (const letter of await commands.openLetters(desk, flow)) {
    const wasLeftAlone = letters.some(({ id, attempts }) => id === letter.id && attempts === letter.attempts);
    const needsCheck = letter.cause === 'in-doubt' || (mustCheck && wasLeftAlone && letter.doubt);
    if (needsCheck) await commands.settleDoubt(desk, letter);
  }
}

/** What was filed as a letter is left to the replay. Anything else a person corrects at the destination. */
async function correct(desk: Desk, run: Run, difference: Difference): Promise<void> {
  const { world } = desk;
  const { kind, key } = difference;
  const destination = destinationOf(world);
  const item = world.judge.itemOf(run.flow, key);
  const [record, copy] = item ? destination.held(item.name) : [];
  const isFiled = (await commands.openLetters(desk, run.flow)).some((letter) => letter.key === key);
  if (isFiled || kind === 'missing') return;
  if (item && record && copy) destination.alter(item.name, 'a person deletes its copies', () => [record]);
  else if (item && record && kind === 'mismatched' && record.total !== item.body.total)
    destination.alter(item.name, 'a person corrects its total', () => [{ ...record, total: item.body.total }]);
  else await commands.explain(desk, run, difference);
}

/** Gives what is still not well. */
async function followAdvice(desk: Desk): Promise<string[]> {
  const troubles: string[] = [];
  for (const { name: flow } of flowsOf(desk.world.server.settings)) {
    await liftHolds(desk, flow);
    const { run, differences } = await commands.reconcile(desk, flow, {});
    if (!run.complete || run.unexplained + run.counts.inFlight > 0) troubles.push(`The ends of ${flow} do not agree.`);
    for (const difference of differences) if (!difference.explanation) await correct(desk, run, difference);
    await sendLetters(desk, flow);
    await commands.acknowledgeChanges(desk, flow);
  }
  return troubles.length > 0 ? troubles : commands.examine(desk);
}

async function endFaults(world: World): Promise<void> {
  const { story, shop, server, time, operators } = world;
  story.tell('the faults end');
  shop.listFailsUntil = 0;
  time.interrupt(Infinity, () => {});
  for (const destination of Object.values(world.destinations)) destination.endFaults();
  for (const operator of operators) operator.stop();
  if (server.settings.mapping !== 'right') await changeConfig(world, { mapping: 'right' });
  await server.start();
}

export async function reachGreen(world: World): Promise<void> {
  const { story, time, judge, operators } = world;
  await endFaults(world);
  let troubles = ['No command could be run.'];
  for (const waitMs of WAITS_MS) {
    await time.advance(waitMs);
    const round = operators[0].run(async (desk) => {
      troubles = await followAdvice(desk);
      if (troubles.length === 0) await commands.judgeDoneJobs(desk);
    });
    if (!(await time.until(round, 6 * HOUR))) return story.fail(3, 'a command has not ended after six hours');
    if (troubles.length === 0) return judge.allIsWell();
    if (story.failure) return;
  }
  story.fail(3, `after ${WAITS_MS.length} rounds of following its advice: ${troubles.join(' ')}`);
}
