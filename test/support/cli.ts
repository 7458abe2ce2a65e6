import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { scratchDir } from './scratch.ts';

/** The source, which child processes run as it is. */
export const SOURCE = join(import.meta.dirname, '../../src');
export const CLI = join(SOURCE, 'cli/main.ts');

/** Waits for a condition, however loaded the machine is. */
export const eventually = (check, timeout = 25_000) => vi.waitFor(check, { timeout, interval: 20 });

/** A scratch folder with a refloat.yml, and the real command line to run in it. Ports are picked by the system. */
export function project(config?: object | string, env = {}, atEnd = onTestFinished) {
  const dir = scratchDir(atEnd);
  const options = { cwd: dir, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
  const write = (name, content) => writeFileSync(join(dir, name), content);
  const configure = (settings) =>
    write(
      'refloat.yml',
      typeof settings === 'string' ? settings : stringify({ listen: '127.0.0.1:0', admin: '127.0.0.1:0', ...settings }),
    );
  if (config) configure(config);

  const run = (...args: string[]) =>
    new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
    });

  async function json(...args: string[]) {
    const { stdout, stderr } = await run(...args, '--json');
    if (!stdout) throw new Error(`No output: ${stderr}`);
    return JSON.parse(stdout);
  }

  /** Starts a command that is killed with the test. */
  function start(...args: string[]) {
    const child = spawn(process.execPath, [CLI, ...args], options);
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (chunk) => (output.stdout += chunk));
    child.stderr.on('data', (chunk) => (output.stderr += chunk));
    const exited = once(child, 'close');
    const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
      child.kill(signal);
      return (await exited)[0];
    };
    atEnd(() => stop('SIGKILL'));
    return { child, output, exited, stop };
  }

  /** Resolves once it is listening, with its `listen` and `admin` addresses. */
  async function serve(...args: string[]) {
    const started = start('serve', '--json', ...args);
    await Promise.race([once(started.child.stdout, 'data'), started.exited]);
    const document = JSON.parse(started.output.stdout || '{"error":{}}');
    if (document.error) throw new Error(`serve did not start: ${document.error.message} ${started.output.stderr}`);
    return { ...started, listen: document.listen as string, admin: document.admin as string };
  }

  return { dir, write, configure, run, json, start, serve };
}
