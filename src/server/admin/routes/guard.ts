import { z } from 'zod';
import { RefloatError } from '../../../core/errors.ts';
import { say } from '../../../core/sentences/index.ts';
import type { GuardConfig, GuardPorts } from '../../../guard/index.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers } from '../shapes/common.ts';
import { guardReport, guardStatus, roundResult, simulation } from '../shapes/guard.ts';
import { type Api, name } from './common.ts';

const tags = ['Guard'];
const load = () => import('../../../guard/index.ts');

function present<T>(part: T | undefined): T {
  if (part) return part;
  throw new RefloatError('no_guard', say('error.noGuard'), { hint: say('error.noGuard.hint') });
}

async function preview(config: GuardConfig, ports: GuardPorts) {
  const guard = await (await load()).createGuard(config, { ...ports, dryRun: true });
  return guard.preview().finally(() => guard.stop());
}

/** They use only the configured policy: one named in a request could be any file or address. */
export function guardRoutes(api: Api, { guard, guardSetup }: ServerContext): void {
  api.get(
    '/api/guard',
    {
      schema: {
        tags,
        summary: "The guard's readings and tiers; null without a guard",
        response: answers(z.strictObject({ guard: guardStatus.nullable() })),
      },
    },
    async () => ({ guard: (await guard?.currentStatus()) ?? null }),
  );

  api.post(
    '/api/guard/round',
    {
      schema: {
        tags,
        summary: 'Run one round now',
        body: z.strictObject({
          dryRun: z.boolean().optional().register(DOCS, { description: 'Stops, sends and saves nothing.' }),
        }),
        response: answers(roundResult),
      },
    },
    ({ body }) => (body.dryRun ? preview(...present(guardSetup)) : present(guard).round()),
  );

  api.post(
    '/api/guard/check',
    { schema: { tags, summary: 'Hold the policy against the real services', response: answers(guardReport) } },
    async () => (await load()).checkGuard(...present(guardSetup)),
  );

  api.post(
    '/api/guard/simulate',
    {
      schema: {
        tags,
        summary: 'Show what a series of readings would do',
        body: z.strictObject({
          readings: z
            .array(name.max(500))
            .min(1)
            .max(100)
            .register(DOCS, { examples: [['ram=94@3m']] }),
        }),
        response: answers(simulation),
      },
    },
    async ({ body }) => (await load()).simulateGuard(...present(guardSetup), body.readings),
  );
}
