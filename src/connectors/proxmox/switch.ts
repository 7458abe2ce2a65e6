import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { z } from 'zod';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Service, Switch } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';
import { createHttpClient } from '../../io/http.ts';
import { proxmoxApi } from './api.ts';

const SHUTDOWN = { timeout: '60', forceStop: '1' };
const POLL_MS = SECOND / 2;
const TASK_SUCCEEDED = /^(OK|WARNINGS: \d+)$/;

const options = z.strictObject({
  url: httpUrl,
  token: secret.regex(/^(PVEAPIToken=)?\S+@\S+![^\s=]+=\S+$/, 'Write the whole token: USER@REALM!NAME=SECRET.'),
  /** A copy of /etc/pve/pve-root-ca.pem. */
  ca: z.string().optional(),
  /** The host being guarded, in a cluster. */
  node: z.string().optional(),
});

const guestRow = z.object({
  vmid: z.number(),
  type: z.string(),
  node: z.string(),
  name: z.string().optional(),
  template: z.coerce.boolean().optional(),
});
const guestStatus = z.object({
  status: z.string(),
  qmpstatus: z.string().optional(),
  ha: z.object({ managed: z.coerce.boolean() }).optional(),
});
const taskStatus = z.object({ status: z.string(), exitstatus: z.string().optional() });
type Guest = z.output<typeof guestRow>;

async function readAuthority(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((cause: unknown) => {
    throw new RefloatError('unreadable_file', `The CA cannot be read: ${messageOf(cause)}`, { cause });
  });
}

export const guests = role({
  options,
  async create({ url, token, ca, node }, context): Promise<Switch> {
    context.conceal(token.slice(token.lastIndexOf('=') + 1));
    const http = createHttpClient({ ca: ca && (await readAuthority(resolve(context.baseDir, ca))) });
    const api = proxmoxApi(http, url, token.replace(/^PVEAPIToken=/, ''));
    let listing: Promise<Guest[]> | undefined;

    async function list(call: Call): Promise<Guest[]> {
      const all = await api('cluster/resources?type=vm', z.array(guestRow), call);
      const nodes = [...new Set(all.map((guest) => guest.node))];
      // Stopping a guest on another node would free nothing here.
      if (!node && nodes.length > 1) {
        throw new RefloatError('which_node', say('guard.whichNode', { nodes }));
      }
      const here = all.filter((guest) => !guest.template && guest.node === (node ?? guest.node));
      if (here.length > 0) return here;
      throw new RefloatError('no_guests', say('guard.noGuests', { node: node ?? '' }));
    }

    async function service(guest: Guest, call: Call): Promise<Service> {
      const path = `nodes/${guest.node}/${guest.type}/${guest.vmid}/status`;
      // The list is a cache, seconds behind.
      const current = (call: Call) => api(`${path}/current`, guestStatus, call);
      const { status, qmpstatus, ha } = await current(call);

      async function power(action: string, form: Record<string, string>, wanted: string, call: Call): Promise<void> {
        const id = await api(`${path}/${action}`, z.string(), call, form);
        const taskPath = `nodes/${id.split(':')[1]}/tasks/${encodeURIComponent(id)}/status`;
        for (;;) {
          const { status, exitstatus = 'no result' } = await api(taskPath, taskStatus, call);
          if (status === 'stopped') {
            if (!TASK_SUCCEEDED.test(exitstatus)) throw new RefloatError('task_failed', exitstatus);
            // Under high availability the task only queues a request.
            if (!ha?.managed || (await current(call)).status === wanted) return;
          }
          await sleep(context.clock, POLL_MS, call.signal);
        }
      }

      return {
        isRunning: status === 'running' && qmpstatus !== 'paused' && qmpstatus !== 'suspended',
        stop: (call) => power('shutdown', SHUTDOWN, 'stopped', call),
        start: (call) => power('start', {}, 'running', call),
      };
    }

    return {
      async find(name, call) {
        // Look-ups that run together share one list.
        const all = await (listing ??= list(call).finally(() => (listing = undefined)));
        const named = all.filter((guest) => guest.name?.toLowerCase() === name.toLowerCase());
        if (named.length === 0 && all.some((guest) => guest.name === undefined)) {
          throw new RefloatError('no_names', say('guard.noGuestNames'));
        }
        return Promise.all(named.map((guest) => service(guest, call)));
      },
      close: () => http.close(),
    };
  },
});
