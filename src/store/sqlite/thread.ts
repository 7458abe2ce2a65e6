import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import type { FlowPolicy } from '../../core/policy.ts';
import { freeBuffers } from '../../io/garbage.ts';
import type { Request } from '../operations.ts';
import { failureOf } from './answer.ts';
import { addedBuffers, claimedBuffers } from './buffers.ts';
import { SqliteDatabase } from './database.ts';
import { isAbsent, movedStore } from './files.ts';

/** Each list of requests is answered by one list of answers, in order. */
export type ThreadMessage = Request[] | { policies: FlowPolicy[] } | StandIns | 'close';

/** A test's clock and chance, which cannot cross as functions. */
interface StandIns {
  now: number;
  chance: number;
}

let standIns: StandIns | undefined;

function serve(port: MessagePort, database: SqliteDatabase): void {
  const next = () => receiveMessageOnPort(port)?.message as ThreadMessage | undefined;

  async function handle(first: ThreadMessage): Promise<void> {
    let message: ThreadMessage | undefined = first;
    // Whatever arrived during the last commit shares the next one.
    const groups: Request[][] = [];
    for (; Array.isArray(message); message = next()) groups.push(message);
    if (groups.length > 0) {
      const answers = await database.execute(groups.flat());
      for (const group of groups) {
        const own = answers.splice(0, group.length);
        port.postMessage(own, claimedBuffers(group, own));
        freeBuffers(addedBuffers(group));
      }
    }
    if (message === 'close') {
      database.close();
      port.close();
    } else if (message && 'now' in message) {
      standIns = message;
    } else if (message) {
      database.setting.policies = new Map(message.policies.map((policy) => [policy.name, policy]));
    }
  }

  // `handle` waits only for promises that are already settled, so it ends before the next message is delivered.
  port.on('message', (message: ThreadMessage) => void handle(message));
}

if (parentPort) {
  const { path, mayCreate } = workerData as { path: string; mayCreate: boolean };
  try {
    if (!mayCreate && isAbsent(path)) throw movedStore(path);
    const setting = { policies: new Map(), random: () => standIns?.chance ?? Math.random() };
    serve(parentPort, new SqliteDatabase(path, setting, () => standIns?.now ?? Date.now()));
    parentPort.postMessage([{ value: 'ready' }]);
  } catch (error) {
    parentPort.postMessage([failureOf(error)]);
  }
}
