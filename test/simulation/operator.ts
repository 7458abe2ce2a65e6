import { type Refloat, RefloatError } from '../../src/index.ts';
import type { World } from './world.ts';

/** What a command works with. */
export interface Desk {
  world: World;
  app: Refloat;
  who: string;
  signal: AbortSignal;
  /** Adds what the person does or is told to the story. */
  tell(text: string, about?: string): void;
}

/** A person at the console, who runs one command at a time. */
export class Operator {
  readonly #who: string;
  readonly #world: World;
  #running: AbortController | undefined;

  constructor(who: string, world: World) {
    this.#who = who;
    this.#world = world;
  }

  /** Does nothing while Refloat is down or the person is busy. A refusal is part of the story; any other error is a fault. */
  run(command: (desk: Desk) => Promise<unknown>): Promise<unknown> {
    const world = this.#world;
    const { process } = world.server;
    if (!process || this.#running) return Promise.resolve();
    const own = (this.#running = new AbortController());
    const signal = AbortSignal.any([own.signal, process.life.signal]);
    const who = this.#who;
    const tell: Desk['tell'] = (text, about) => process.isDead || world.story.tell(`${who} ${text}`, about);
    const end = () => {
      if (this.#running === own) this.#running = undefined;
    };
    const running: Promise<unknown> = command({ world, app: process.app, who, signal, tell })
      .catch((error: unknown) => {
        if (process.isDead || error === signal.reason) return;
        if (error instanceof RefloatError && error.code !== 'store_failed') tell(`is refused: ${error.message}`);
        else world.story.fail(0, `a command threw ${error instanceof Error ? error.stack : String(error)}`);
      })
      .finally(() => {
        end();
        process.commands.delete(running);
      });
    process.commands.add(running);
    // A command whose process has died may never end.
    process.life.signal.addEventListener('abort', () => process.isDead && end());
    return running;
  }

  stop(): void {
    if (!this.#running) return;
    this.#world.story.tell(`${this.#who} presses Stop`);
    this.#running.abort(new Error(`${this.#who} stopped it.`));
  }
}
