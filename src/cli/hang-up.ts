import { isatty } from 'node:tty';

const LOOK_EVERY_MS = 1000;

/** SIGHUP asks for a reload, unless it comes as the terminal closes. A process can outlive that, if it is disowned. */
export function onHangUp(reload: () => void) {
  let hadTerminal = isatty(0);
  if (hadTerminal) setInterval(() => (hadTerminal = isatty(0)), LOOK_EVERY_MS).unref();
  return {
    closed: new Promise<void>((resolve) => {
      process.on('SIGHUP', () => (hadTerminal && !isatty(0) ? resolve() : reload()));
    }),
    /** An ordinary exit would try to reset the terminal, and abort. */
    die: () => void process.removeAllListeners('SIGHUP').kill(process.pid, 'SIGHUP'),
  };
}
