import type { Switch } from '../core/ports/host.ts';

type Eventually<T> = T | Promise<T>;

/** Refloat's own flows. All of it concerns the guard's hold alone, never a person's. */
export interface GuardFlows {
  names(): Eventually<readonly string[]>;
  pause(name: string): Eventually<unknown>;
  resume(name: string): Eventually<unknown>;
  isPaused(name: string): Eventually<boolean>;
}

export function flowSwitch(flows: GuardFlows): Switch {
  return {
    async find(name) {
      if (!(await flows.names()).includes(name)) return [];
      const stop = async () => void (await flows.pause(name));
      const start = async () => void (await flows.resume(name));
      return [{ isRunning: !(await flows.isPaused(name)), stop, start }];
    },
  };
}

/** Sees what `real` sees, and only imagines its own stops and starts. */
export function pretendSwitch(real: Switch): Switch {
  const imagined = new Map<string, boolean>();
  return {
    async find(name, call) {
      const imagine = (isRunning: boolean) => () => Promise.resolve(void imagined.set(name, isRunning));
      return (await real.find(name, call)).map((service) => ({
        ...service,
        isRunning: imagined.get(name) ?? service.isRunning,
        stop: imagine(false),
        start: imagine(true),
      }));
    },
    close: async () => real.close?.(),
  };
}
