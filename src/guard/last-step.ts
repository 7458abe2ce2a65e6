import { exec } from 'node:child_process';
import { messageOf } from '../core/errors.ts';
import { clip } from '../core/key.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { type CallLimits, withCall } from '../io/call.ts';

const TIMEOUT_MS = 2 * MINUTE;
const MOST_QUOTED = 300;

/** Runs the operator's command in a shell. Gives the reason if it fails. */
export async function runLastStep(command: string, cwd: string, limits: CallLimits): Promise<Text | undefined> {
  // The command is not ended with the guard: a shutdown that it has begun is what ends the guard.
  const run = () =>
    new Promise<Text | undefined>((resolve) => {
      exec(command, { cwd, maxBuffer: Infinity }, (error, _, complaint) => {
        if (!error) return resolve(undefined);
        const words = clip(complaint.trim(), MOST_QUOTED);
        resolve(say('guard.commandEnded', { status: String(error.code ?? error.signal), words }));
      }).stdin?.end();
    });
  const failure = await withCall({ ...limits, timeoutMs: TIMEOUT_MS }, run).catch(messageOf);
  limits.signal?.throwIfAborted();
  return failure;
}
