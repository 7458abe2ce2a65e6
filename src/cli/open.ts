import type { Host, Refloat } from '../index.ts';
import { type CommonFlags, noteMissingStore } from './command.ts';

/** Opens the config's flows and store for one command. Nothing is delivered unless the caller starts it. */
export async function openApp(flags: CommonFlags, host?: Host): Promise<Refloat> {
  const [{ readConfig }, { openConfig }] = await Promise.all([
    import('../config/read.ts'),
    import('../config/open.ts'),
  ]);
  return openConfig(readConfig(flags.config), { log: 'error' }, { inlineStore: true, ...host });
}

function conceal(error: Error, redact: (text: string) => string): void {
  for (const name of ['message', 'stack', 'hint']) {
    const text: unknown = Reflect.get(error, name);
    if (typeof text === 'string') Reflect.set(error, name, redact(text));
  }
}

export async function withApp<T>(flags: CommonFlags, work: (app: Refloat) => Promise<T>, host?: Host): Promise<T> {
  const app = await openApp(flags, host);
  try {
    return await work(app);
  } catch (error) {
    // A service's refusal can quote a token that only this process knows.
    if (error instanceof Error) conceal(error, app.engine.secrets.redact);
    throw error;
  } finally {
    await app.stop();
  }
}

/** `withApp` for a command that has nothing to store where there is no store yet. */
export function withExisting<T>(flags: CommonFlags, work: (app: Refloat) => Promise<T>): Promise<T> {
  return withApp(flags, work, { ifStoreMissing: noteMissingStore });
}
