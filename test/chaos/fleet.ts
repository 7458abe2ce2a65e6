import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const MOST_STARTS = 20;
const PRELOADS = ['shifted-clock.cjs', 'pause.cjs'];

/** Real `refloat serve` processes in one folder. `stores` has the address by which each reaches the store. */
export function createFleet(cli: string, dir: string, stores: string[]) {
  const log = createWriteStream(join(dir, 'serve.log'));
  const optionsFor = (store: string, name: string) => ({
    cwd: dir,
    maxBuffer: 1 << 28,
    env: {
      ...process.env,
      STORE: store,
      WORKER: name,
      CHAOS_CLOCK_FILE: join(dir, 'clock'),
      NODE_OPTIONS: PRELOADS.map((file) => `--require ${JSON.stringify(join(import.meta.dirname, file))}`).join(' '),
    },
  });
  /** Servers that ended without being told to. */
  const crashes: string[] = [];
  let started = 0;

  const workers = stores.map((store) => {
    const worker = { name: '', url: undefined as string | undefined, child: undefined, start, stop };
    let exited: Promise<unknown> = Promise.resolve();

    /** A start can fail while the store is still recovering, and is then made again, as a supervisor would. */
    async function start(tries = 1) {
      const name = (worker.name = `worker-${++started}`);
      const child = (worker.child = spawn(process.execPath, [cli, 'serve', '--json'], optionsFor(store, name)));
      let lastWords = '';
      child.stderr.on('data', (chunk) => {
        log.write(chunk);
        lastWords = (lastWords + chunk).slice(-2000);
      });
      exited = once(child, 'close').then(
        ([code]) => worker.url && crashes.push(`${name} ended with code ${code}: ${lastWords}`),
      );
      const [output] = await Promise.race([once(child.stdout, 'data'), exited.then(() => ['{}'])]);
      child.stdout.on('data', (chunk) => log.write(chunk));
      worker.url = JSON.parse(output).listen;
      if (worker.url) return;
      if (tries === MOST_STARTS) throw new Error(`serve does not start: ${output}`);
      await Promise.all([exited, delay(500)]);
      await start(tries + 1);
    }

    async function stop(signal: NodeJS.Signals = 'SIGKILL') {
      worker.url = undefined;
      worker.child?.kill(signal);
      await exited;
    }
    return worker;
  });
  const killAll = () => workers.forEach(({ child }) => child?.kill('SIGKILL'));
  process.on('exit', killAll);

  return {
    workers,
    crashes,
    addresses: () => workers.flatMap(({ url }) => url ?? []),
    /** Runs a command, and gives its `--json` document. */
    command: (...args: string[]) =>
      new Promise((resolve, reject) => {
        execFile(process.execPath, [cli, ...args, '--json'], optionsFor(stores[0], 'command'), (error, stdout) =>
          stdout ? resolve(JSON.parse(stdout)) : reject(error),
        );
      }),
    async close() {
      await Promise.all(workers.map((worker) => worker.stop()));
      process.off('exit', killAll);
      await new Promise((resolve) => log.end(resolve));
    },
  };
}
