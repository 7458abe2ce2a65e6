import type { Destination } from './destination.ts';
import type { Judge } from './judge.ts';
import type { Operator } from './operator.ts';
import type { Server } from './server.ts';
import type { Settings } from './settings.ts';
import type { Shop } from './shop.ts';
import type { Random } from './random.ts';
import type { Story } from './story.ts';
import type { Time } from './time.ts';

export interface World {
  time: Time;
  story: Story;
  shop: Shop;
  /** The second is where a flow goes if someone changes its `to`. */
  destinations: Record<Settings['to'], Destination>;
  server: Server;
  judge: Judge;
  operators: [Operator, Operator];
}

/** One thing that can happen next. */
export interface Step {
  name: string;
  weight: number;
  play(world: World, random: Random): unknown;
}

export const destinationOf = ({ destinations, server }: World) => destinations[server.settings.to];
