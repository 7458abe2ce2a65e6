import { MINUTE } from '../../src/core/units.ts';
import type { Random } from './random.ts';
import { flowsOf } from './settings.ts';
import type { Body, Item } from './shop.ts';
import type { Step, World } from './world.ts';

/** The sender never retries by itself, so a webhook that Refloat does not take is lost. */
async function post(world: World, item: Item, body: Body, random: Random): Promise<void> {
  const { server, story, judge } = world;
  const source = random.pick(flowsOf(server.settings).filter(({ kind }) => kind === item.kind))?.name ?? '';
  if (server.settings.arrival === 'poll') return;
  const { settings } = server;
  if (!server.process) judge.missed(item, body);
  const isAccepted = await server.receive(source, body).catch(() => false);
  story.tell(
    `the webhook of version ${body.version} (id ${body.id}) is ${isAccepted ? 'accepted' : 'not taken'}`,
    item.name,
  );
  if (isAccepted && settings === server.settings) judge.accepted(item, body);
}

function announce(world: World, item: Item, random: Random): void {
  const isGarbled = item.kind !== 'stock' && random.chance(0.04);
  const body = isGarbled ? { ...item.body, id: String(item.body.id).replace('0', 'O') } : item.body;
  world.shop.webhooks.push({ item, body });
  if (random.chance(0.15)) world.story.tell('its webhook is lost', item.name);
  else void post(world, item, body, random);
}

export function sell(world: World, random: Random): void {
  for (let left = random.pick([1, 1, 2, 3, 7]); left > 0; left--) {
    const { kind } = random.pick(flowsOf(world.server.settings));
    announce(world, world.shop.create(kind, random), random);
  }
}

function change(world: World, random: Random): void {
  const item = random.pick(world.shop.items);
  if (!item) return;
  const status = item.body.status === 'pending' ? 'processing' : 'completed';
  const isRepriced = item.kind === 'stock' || random.chance(0.25);
  world.shop.change(item, isRepriced ? { total: random.between(100, 199) } : { status });
  announce(world, item, random);
}

function repeatWebhooks(world: World, random: Random): void {
  const { webhooks } = world.shop;
  for (const { item, body } of webhooks.slice(-8).filter(() => random.chance(0.6)))
    void post(world, item, body, random);
}

function breakList({ shop, story, time }: World, random: Random): void {
  const minutes = random.pick([1, 60, 1800]);
  story.tell(`the shop's list fails for ${minutes} minutes`);
  shop.listFailsUntil = time.now() + minutes * MINUTE;
}

export const SHOP_STEPS: Step[] = [
  { name: 'sell', weight: 16, play: sell },
  { name: 'change', weight: 9, play: change },
  { name: 'repeat webhooks', weight: 6, play: repeatWebhooks },
  { name: 'break the list', weight: 1, play: breakList },
];
