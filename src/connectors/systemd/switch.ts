import { execFile } from 'node:child_process';
import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Switch } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';

/** A target, slice or mount takes much of the host with it, so any other name is read as a service's. */
const STOPPABLE = /\.(service|timer|socket|path)$/;
/** systemd passes a stop on along these. */
const DEPENDENTS = ['RequiredBy', 'BoundBy', 'ConsistsOf', 'PropagatesStopTo'];
const PROPERTIES = ['Names', 'LoadState', 'ActiveState', 'Transient', ...DEPENDENTS];

const options = z.strictObject({
  systemctl: z.string().default('systemctl'),
  /** The units of the user's own manager. */
  user: z.boolean().default(false),
});

export const units = role({
  options,
  create(given): Switch {
    function systemctl(command: string[], names: string[], call: Call): Promise<string> {
      const args = [...(given.user ? ['--user'] : []), '--no-ask-password', ...command, '--', ...names];
      return new Promise((resolve, reject) => {
        execFile(given.systemctl, args, { signal: call.signal }, (error, output, complaint) => {
          if (error) reject(new RefloatError('systemctl_failed', complaint.trim() || error.message));
          else resolve(output);
        });
      });
    }

    /** Gives a function for the words under some properties, over all of `names`. */
    async function show(names: string[], call: Call): Promise<(...properties: string[]) => string[]> {
      const lines = (await systemctl(['show', `--property=${PROPERTIES.join(',')}`], names, call)).split('\n');
      const pairs = lines.map((line) => line.split(/[= ]/).filter(Boolean));
      return (...properties) => pairs.flatMap(([name = '', ...words]) => (properties.includes(name) ? words : []));
    }

    async function withDependents(direct: string[], call: Call): Promise<string[]> {
      const all = new Set<string>();
      for (let fresh = direct; fresh.length > 0;) {
        for (const name of fresh) all.add(name);
        fresh = (await show(fresh, call))(...DEPENDENTS).filter((name) => !all.has(name));
      }
      return [...all];
    }

    return {
      async find(name, call) {
        const unit = STOPPABLE.test(name) ? name : `${name}.service`;
        const words = await show([unit], call);
        if (words('LoadState').includes('not-found')) return [];
        return [
          {
            isRunning: !words('ActiveState').some((state) => state === 'inactive' || state === 'failed'),
            refusal: words('Transient').includes('yes') ? say('guard.transient') : undefined,
            alsoStops: [...words('Names'), ...(await withDependents(words(...DEPENDENTS), call))],
            stop: async (call) => void (await systemctl(['stop'], [unit], call)),
            start: async (call) => void (await systemctl(['start'], [unit], call)),
          },
        ];
      },
    };
  },
});
