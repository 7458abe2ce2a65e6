import type { Seen } from '../support/http.ts';
import { serveHttp } from '../support/http.ts';

export const PROXMOX_TOKEN = 'shed@pve!main=0f3c9a7e-token-secret';

/**
 * A Proxmox node: its API, and under /tool what pct and qm would print. A guest may be `locked`, `forbidden`, under
 * `ha`, or one that `comesBack` by itself once its stop has been seen.
 */
export function proxmoxNode(given: ({ name: string } & Record<string, unknown>)[], onChange = (guest) => void guest) {
  const guests = given.map((guest, at) => ({ vmid: 100 + at, type: 'lxc', node: 'ra', status: 'running', ...guest }));
  const node = {
    guests,
    actions: [] as string[],
    isApiDown: false,
    named: (name) => guests.find((g) => g.name === name),
  };
  const tasks = new Map();

  /** The task's exit status. */
  function power(guest, action) {
    if (guest.locked) return 'CT is locked (backup)';
    node.actions.push(`${action === 'start' ? 'start' : 'stop'} ${guest.name}`);
    guest.staleStatus = guest.ha || guest.comesBack ? (guest.ha ? guest.status : 'stopped') : undefined;
    guest.status = action === 'start' || guest.comesBack ? 'running' : 'stopped';
    onChange(guest);
    return guest.warns ? 'WARNINGS: 1' : 'OK';
  }

  function current(guest) {
    const status = guest.staleStatus ?? guest.status;
    guest.staleStatus = undefined;
    return status;
  }

  function tool([program, command, vmid]) {
    const mine = guests.filter((guest) => guest.node === 'ra' && guest.type === (program === 'pct' ? 'lxc' : 'qemu'));
    const guest = mine.find((each) => each.vmid === Number(vmid));
    if (command === 'list') {
      const rows = mine.map(({ vmid, status, locked, name }) =>
        program === 'pct' ? [vmid, status, locked ? 'backup' : '', name] : ['', vmid, name, status, 2048, '32.00', 0],
      );
      const head = program === 'pct' ? 'VMID Status Lock Name' : ' VMID NAME STATUS MEM(MB) BOOTDISK(GB) PID';
      return [head.split(' '), ...rows]
        .map((row) => `${row.map((cell) => String(cell).padEnd(12)).join(' ')}\n`)
        .join('');
    }
    if (command === 'status') return `status: ${current(guest)}\n`;
    const result = power(guest, command);
    return guest.locked ? `failed: ${result}` : '';
  }

  function answer({ method, url, headers, text }: Seen, response) {
    const refuse = (status, reason) => {
      // As before January 2025: the reason is in the status line only.
      response.writeHead(status, reason, { 'content-type': 'application/json' }).end('{"data":null}');
      return 'hang' as const;
    };
    const path = url.pathname.split('/').slice(1).map(decodeURIComponent);
    if (path[0] === 'tool') return { body: tool(path.slice(1)) };
    if (node.isApiDown) return refuse(596, 'Connection timed out');
    if (headers.authorization !== `PVEAPIToken=${PROXMOX_TOKEN}`) return refuse(401, 'invalid token value!');
    if (headers['transfer-encoding']) return refuse(501, 'chunked transfer encoding not supported');
    if (url.pathname === '/api2/json/cluster/resources') {
      const row = ({ vmid, type, node, name, template = 0, nameless }) =>
        nameless
          ? { vmid, type, node, status: 'unknown' }
          : { id: `${type}/${vmid}`, vmid, type, node, name, template };
      // A cache, which here never catches up.
      return { body: { data: guests.map((guest) => ({ status: 'running', ...row(guest) })) } };
    }

    const [, , , at, kind, id, , action] = path;
    if (kind === 'tasks') return { body: { data: { status: 'stopped', exitstatus: tasks.get(id) } } };
    const guest = guests.find((each) => each.node === at && each.type === kind && each.vmid === Number(id));
    if (!guest) return refuse(500, 'Configuration file does not exist');
    if (method === 'GET') {
      const status = current(guest);
      const qemu = kind === 'qemu' && { qmpstatus: guest.paused ? 'paused' : status };
      return { body: { data: { ha: { managed: guest.ha ? 1 : 0 }, name: guest.name, status, ...qemu } } };
    }
    if (guest.forbidden) return refuse(403, `Permission check failed (/vms/${id}, VM.PowerMgmt)`);
    if (text !== (action === 'shutdown' ? 'timeout=60&forceStop=1' : ''))
      return refuse(400, 'Parameter verification failed.');
    const upid = `UPID:${at}:${String(tasks.size).padStart(8, '0')}:01B2C3D4:6789ABCD:vz${action}:${id}:shed@pve!main:`;
    tasks.set(upid, power(guest, action));
    return { body: { data: upid } };
  }

  return Object.assign(node, { answer });
}

export async function fakeProxmox(...args: Parameters<typeof proxmoxNode>) {
  const node = proxmoxNode(...args);
  return Object.assign(node, await serveHttp(node.answer));
}
