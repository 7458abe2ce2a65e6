import { join } from 'node:path';
import { HOUR, SECOND } from '../../src/core/units.ts';
import { restore } from '../../src/engine/upkeep/index.ts';
import { type Clock, type Logger, type Refloat, createRefloat } from '../../src/index.ts';
import { type Network, configOf } from './config.ts';
import type { Random } from './random.ts';
import type { Settings } from './settings.ts';
import type { Body } from './shop.ts';
import type { Disk } from './stores.ts';
import type { Story } from './story.ts';
import type { Time } from './time.ts';

/** One run of Refloat, from its start to its stop or its death. */
export interface Process {
  app: Refloat;
  settings: Settings;
  /** Aborts when it stops or dies, and with it the commands that it was running. */
  life: AbortController;
  isDead: boolean;
  commands: Set<Promise<unknown>>;
}

interface Surroundings extends Omit<Network, 'call'> {
  time: Time;
  story: Story;
  disk: Disk;
  random: Random;
}

/** By then a new process has watched a dead one for long enough to take its jobs. */
const TAKEOVER_MS = [4 * SECOND, 11 * SECOND];

const never = new Promise<never>(() => {});

/** The machine that runs Refloat, with its config file, its store and its backups. */
export class Server {
  readonly #around: Surroundings;
  settings: Settings;
  process: Process | undefined;
  #store: string;
  #hasCrashed = false;
  readonly backups: { file: string; at: number }[] = [];

  constructor(settings: Settings, around: Surroundings) {
    this.settings = settings;
    this.#around = around;
    this.#store = around.disk.newStore();
  }

  /** Gives whether the webhook was accepted. */
  async receive(source: string, body: Body): Promise<boolean> {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const answer = await this.process?.app.hooks.fetch(new Request(`http://refloat.invalid/hooks/${source}`, init));
    return answer?.status === 200;
  }

  async start(): Promise<void> {
    if (this.process) return;
    const process = await this.#open();
    await this.#finish(process.app.start());
    this.process = process;
    if (this.#hasCrashed) for (const ms of TAKEOVER_MS) this.#around.time.after(ms, () => {});
    this.#hasCrashed = false;
  }

  async stop(grace: '0s' | '20s'): Promise<void> {
    const { process } = this;
    this.process = undefined;
    if (process) await this.#end(process, grace);
  }

  /** As `refloat serve` does it: the new config is delivering before the old one has finished its attempts. */
  async reload(settings: Settings): Promise<void> {
    const old = this.process;
    this.settings = settings;
    if (!old) return;
    this.process = undefined;
    await this.start();
    await this.#end(old, '20s');
  }

  /** Nothing more of it runs: no timer, no call, and nothing that the store had not been asked already. */
  crash(): void {
    const { process } = this;
    if (!process) return;
    this.#around.story.tell('Refloat is killed');
    this.process = undefined;
    this.#hasCrashed = process.isDead = true;
    void this.#around.time.outside(process.app.engine.store.close());
    process.life.abort(new Error('The process died.'));
  }

  async backUp(): Promise<void> {
    const { time, disk } = this.#around;
    if (!this.process) return;
    const backup = { file: join(disk.folder, `backup-${this.backups.length}`), at: time.now() };
    await this.#finish(time.outside(this.process.app.backup(backup.file)));
    this.backups.push(backup);
  }

  /** `refloat restore`, onto a new disk. */
  async restore(file: string, who: string): Promise<void> {
    const { time, disk } = this.#around;
    this.#store = disk.newStore();
    const process = await this.#open();
    await this.#finish(time.outside(restore(process.app.engine, file, { who })));
    await this.#end(process, '0s');
  }

  async #end({ app, life, commands }: Process, grace: '0s' | '20s'): Promise<void> {
    life.abort(new Error('Refloat is stopping.'));
    await this.#finish(Promise.allSettled(commands).then(() => app.stop({ grace })));
  }

  async #finish<Result>(work: Promise<Result>): Promise<Result> {
    const finished = await this.#around.time.until(work, HOUR);
    if (!finished) throw new Error('Starting, stopping or copying took more than an hour.');
    return finished.result;
  }

  async #open(): Promise<Process> {
    const { time, story, disk, random, shop, destinations } = this.#around;
    const { settings } = this;
    const process = { settings, life: new AbortController(), isDead: false, commands: new Set() } as Process;
    const clock: Clock = {
      now: () => time.now(),
      elapsed: () => time.elapsed(),
      after: (ms, task, kind) => time.after(ms, () => process.isDead || task(), kind),
    };
    const call: Network['call'] = async (signal, request) => {
      if (process.isDead) return never;
      signal.throwIfAborted();
      const aborted = Promise.withResolvers<never>();
      const abort = () => aborted.reject(signal.reason);
      signal.addEventListener('abort', abort);
      try {
        return await Promise.race([request(), aborted.promise]);
      } finally {
        signal.removeEventListener('abort', abort);
        if (process.isDead) await never;
      }
    };
    const quiet = () => {};
    const error = ({ reason }: { reason?: unknown }, message: string) => {
      const isTheWorlds = process.isDead || String(reason).includes('HTTP 500');
      if (!isTheWorlds) story.fail(0, `Refloat logged: ${message}. ${String(reason)}`);
    };
    const log: Logger = { debug: quiet, info: quiet, warn: quiet, error, child: () => log };
    const options = { ...configOf(settings, { shop, destinations, call }), store: this.#store, log };
    const host = { clock, random: random.next, baseDir: disk.folder };
    process.app = await this.#finish(time.outside(createRefloat(options, host)));
    // PostgreSQL's notifications come when they like. They only shorten a wait.
    process.app.engine.store.watch = () => quiet;
    return process;
  }
}
