import { createRequire } from 'node:module';
import type Pino from 'pino';
import type { Logger } from '../core/ports/runtime.ts';

const ignore = () => {};

export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  child: () => silentLogger,
};

export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';

/** JSON lines on standard error, each passed through `redact`. */
export function createLogger(level: LogLevel, redact: (text: string) => string): Logger {
  if (level === 'silent') return silentLogger;
  const pino = createRequire(import.meta.url)('pino') as typeof Pino;
  // A full disk under the log must not end the process.
  if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', ignore);
  return pino(
    { level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    { write: (line: string) => void process.stderr.write(redact(line)) },
  );
}
