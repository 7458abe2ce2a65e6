import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

const LOOK_EVERY_MS = 1000;

/** Node resets the terminals that are open as it exits, and aborts on one that has gone. */
export function closeLostTerminalsAtExit(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.on('exit', () => terminals.filter((fd) => !isatty(fd)).forEach((fd) => closeSync(fd)));
}

/**
 * Resolves when the terminal closes. Any other SIGHUP asks for a reload, also in a process that was disowned
 * and has outlived its terminal.
 */
export function onHangUp(reload: () => void): Promise<void> {
  let hadTerminal = isatty(0);
  if (hadTerminal) setInterval(() => (hadTerminal = isatty(0)), LOOK_EVERY_MS).unref();
  return new Promise((resolve) => process.on('SIGHUP', () => (hadTerminal && !isatty(0) ? resolve() : reload())));
}
