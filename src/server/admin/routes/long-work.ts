import { z } from 'zod';
import { count } from '../../../core/schema.ts';
import { say } from '../../../core/sentences/index.ts';
import { parseWindow } from '../../../core/time.ts';
import { flowNamed } from '../../../engine/flows.ts';
import { requireAtMost } from '../../../recovery/letters.ts';
import type { ServerContext } from '../../context.ts';
import type { FlowWork } from '../tasks.ts';
import { DOCS, answers } from '../shapes/common.ts';
import { flowWork, reconcileTask, recoverTask, replayTask } from '../shapes/recovery.ts';
import { type Api, ofFlow, period, withInstants, words } from './common.ts';
import { asSeen } from './incidents.ts';
import { agreeing, letterFilter } from './letters.ts';

const tags = ['Long work'];
const wait = z.boolean().optional().register(DOCS, { description: 'Answers when the work ends, instead of at once.' });
const delivering = {
  wait,
  acceptDuplicates: z
    .boolean()
    .optional()
    .register(DOCS, { description: 'Also sends letters in doubt that cannot be checked.' }),
  batchSize: count(1, 10_000).optional(),
  pauseMs: count(0, 3_600_000).optional(),
};

export function longWorkRoutes(api: Api, { engine, recovery, work }: ServerContext): void {
  const { reconciles, replays, recoveries } = work;

  const nameOf = (params: { flow: string }) => flowNamed(engine, params.flow).name;
  const windowOf = (given: Parameters<typeof parseWindow>[0]) =>
    parseWindow(given, { now: engine.clock.now(), zone: engine.timezone });

  api.post(
    '/api/flows/:flow/reconcile',
    {
      schema: {
        tags,
        summary: 'Compare the two ends, and file what is missing',
        response: answers(reconcileTask),
        params: ofFlow,
        body: z
          .strictObject({ ...period, all: z.boolean().optional(), dryRun: z.boolean().optional(), wait })
          .refine(({ from, to, all }) => (all ? !from && !to : from), 'Give either `from` or `all`.'),
      },
    },
    ({ params, body: { wait, dryRun, from, to }, member: { name: who } }) => {
      const flow = nameOf(params);
      const window = windowOf({ from, to });
      return reconciles.start(engine, flow, { who, wait }, (signal, onProgress) =>
        recovery.reconcile(flow, { ...window, who, dryRun, withOpen: to === undefined, signal, onProgress }),
      );
    },
  );

  api.post(
    '/api/flows/:flow/dead/replay',
    {
      schema: {
        tags,
        summary: 'Replay dead letters: a canary, then batches',
        response: answers(replayTask),
        params: ofFlow,
        body: z.strictObject({
          ...letterFilter,
          ...agreeing,
          ...delivering,
          note: words.optional(),
          newKey: words.optional(),
          stepsDone: z.array(words).optional().register(DOCS, { description: 'Steps in doubt that did happen.' }),
          stepsAgain: z.array(words).optional().register(DOCS, { description: 'Steps in doubt to run again.' }),
        }),
      },
    },
    async ({ params, body, member: { name: who } }) => {
      const { wait, atMost, acceptDuplicates, batchSize, pauseMs, note, newKey, stepsDone, stepsAgain, ...which } =
        body;
      const options = { acceptDuplicates, batchSize, pauseMs, note, newKey, stepsDone, stepsAgain, atMost, who };
      const filter = { ...withInstants(engine, which), flow: nameOf(params) };
      if (atMost !== undefined) requireAtMost(atMost, await recovery.countLetters(filter));
      return replays.start(engine, filter.flow, { who, wait }, (signal) =>
        recovery.replay(filter, { ...options, signal }),
      );
    },
  );

  api.post(
    '/api/flows/:flow/recover',
    {
      schema: {
        tags,
        summary: 'Open an incident and run the six steps, or carry on the open one',
        response: answers(recoverTask),
        params: ofFlow,
        body: z.strictObject({
          ...period,
          ...delivering,
          ...asSeen,
          owner: words.optional(),
          checked: words
            .optional()
            .register(DOCS, { description: 'What a person counted at a destination that cannot be read.' }),
          enableHook: z.boolean().optional(),
        }),
      },
    },
    ({ params, body: { wait, from, to, ...options }, member: { name: who } }) => {
      const flow = nameOf(params);
      const window = windowOf({ from, to });
      return recoveries.start(engine, flow, { who, wait }, (signal, report) =>
        recovery.recover(flow, { ...options, ...window, who, signal, onProgress: (_, reading) => report(reading) }),
      );
    },
  );

  api.get(
    '/api/flows/:flow/work',
    { schema: { tags, summary: "How the flow's long work is going", response: answers(flowWork), params: ofFlow } },
    async ({ params }): Promise<FlowWork> => {
      const flow = nameOf(params);
      // Copied first, so that a task is never seen to have ended beside a replay from before its end.
      const tasks = structuredClone({
        reconcile: reconciles.of(flow),
        replay: replays.of(flow),
        recover: recoveries.of(flow),
      });
      return { ...tasks, isBusy: await recovery.isBusy(flow), lastReplay: await recovery.lastReplay(flow) };
    },
  );

  api.post(
    '/api/flows/:flow/work/stop',
    {
      schema: {
        tags,
        summary: "Stop the flow's long work; answers once nothing more will be sent",
        response: answers(z.strictObject({})),
        params: ofFlow,
        body: z.strictObject({
          only: z
            .enum(['comparing', 'sending'])
            .optional()
            .register(DOCS, { description: "This server's comparison, or the replay or recovery on any server." }),
        }),
      },
    },
    async ({ params, body: { only }, member: { name: who } }) => {
      const flow = nameOf(params);
      await work.stop(flow, say('error.stoppedBy', { who }), only);
      if (only !== 'comparing') await recovery.stop(flow, { who });
      return {};
    },
  );
}
