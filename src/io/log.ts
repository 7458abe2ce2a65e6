import { createRequire } from 'node:module';
import type Pino from 'pino';
import { isRecord } from '../core/json.ts';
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

/** A program's own logger, with `redact` applied to each message and each field that is text. */
export function concealing(logger: Logger, redact: (text: string) => string): Logger {
  const concealed = <Value>(value: Value): Value => {
    if (typeof value === 'string') return redact(value) as Value;
    // An error, or any other instance, is the logger's to write.
    if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
    const fields = Object.entries(value).map(([name, field]) => [
      name,
      typeof field === 'string' ? redact(field) : field,
    ]);
    return Object.fromEntries(fields) as Value;
  };
  const line =
    (level: Exclude<LogLevel, 'silent'>) =>
    (...given: [fields: object, message: string]) =>
      logger[level](...(given.map(concealed) as typeof given));
  return {
    debug: line('debug'),
    info: line('info'),
    warn: line('warn'),
    error: line('error'),
    child: (fields) => concealing(logger.child(concealed(fields)), redact),
  };
}
