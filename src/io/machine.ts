import { readFileSync, readlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { codeOf } from '../core/errors.ts';

/** Names this boot of the kernel and this process namespace, within which a process id means one thing. Linux only. */
export function machineId(): string | undefined {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return undefined;
  }
}

export function hasExited(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

/** Who to name in the history when nobody is named. */
export function currentUser(): string {
  try {
    return process.env.SUDO_USER ?? userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export interface Heartbeat {
  machine?: string | undefined;
  pid: number;
  seenAt: number;
}

const SILENT_MS = 10_000;
let ownMachine: string | undefined;

/** On this machine a process that has died is noticed at once, without waiting for its silence. */
export function isAlive({ machine, pid, seenAt }: Heartbeat, now: number): boolean {
  ownMachine ??= machineId();
  return now - seenAt < SILENT_MS && !(ownMachine !== undefined && machine === ownMachine && hasExited(pid));
}
