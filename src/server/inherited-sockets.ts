// systemd can hold a listening socket open and hand it to each process that it starts. Connections then wait in the
// kernel during a restart, and none is refused. The protocol is that of sd_listen_fds(3).
import { fstatSync } from 'node:fs';
import { machineId } from '../io/machine.ts';

const FIRST_FD = 3;

export interface InheritedSocket {
  fd: number;
  /** The same in each process that is given this socket, for as long as it stays open. */
  identity: string;
}

export const hasInheritedSockets = () => Number(process.env.LISTEN_PID) === process.pid;

/** Only the first call gives them, so that nothing else in this process or its children takes them too. */
export function takeInheritedSockets(): InheritedSocket[] {
  const { LISTEN_FDS } = process.env;
  if (!hasInheritedSockets()) return [];
  for (const name of ['LISTEN_PID', 'LISTEN_FDS', 'LISTEN_FDNAMES']) delete process.env[name];
  const fds = Array.from({ length: Number(LISTEN_FDS) || 0 }, (_, at) => FIRST_FD + at);
  return fds.map((fd) => ({ fd, identity: `${machineId()} ${fstatSync(fd).ino}` }));
}
