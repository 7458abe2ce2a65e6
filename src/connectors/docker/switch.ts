import { resolve } from 'node:path';
import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Switch } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { createHttpClient } from '../../io/http.ts';
import { accepted } from '../../io/service-api.ts';

const ALREADY_SO = 304;

const container = z.object({
  Id: z.string(),
  Name: z.string(),
  State: z.object({ Status: z.string() }),
  HostConfig: z.object({ AutoRemove: z.boolean().optional() }).optional(),
});

export const containers = role({
  options: z.strictObject({ socket: z.string().default('/var/run/docker.sock') }),
  create({ socket }, { baseDir, clock }): Switch {
    const http = createHttpClient({ socketPath: resolve(baseDir, socket) });
    // No version prefix: a daemon refuses one that is too old as well as one that is too new.
    const address = (id: string, action: string) => `http://docker/containers/${encodeURIComponent(id)}/${action}`;

    async function post(url: string, call: Call): Promise<void> {
      const reply = await http.request({ url, method: 'POST' }, call);
      if (reply.status !== ALREADY_SO) accepted(reply, clock);
    }

    return {
      async find(name, call) {
        const reply = await http.request({ url: address(name, 'json') }, call);
        if (reply.status === 404) return [];
        const { Id, Name, State, HostConfig } = container.parse(accepted(reply, clock).json());
        // Docker also answers to the start of an id, so "db" could be any container.
        if (Name !== `/${name}`) return [];
        return [
          {
            isRunning: State.Status === 'running' || State.Status === 'restarting',
            refusal: HostConfig?.AutoRemove ? say('guard.autoRemoved') : undefined,
            stop: (call) => post(address(Id, 'stop'), call),
            start: (call) => post(address(Id, 'start'), call),
          },
        ];
      },
      close: () => http.close(),
    };
  },
});
