import { type Command, Option } from 'commander';
import { JOB_STATES } from '../../core/job.ts';
import type { JobQuery, JobSummary, Refloat } from '../../index.ts';
import { wholeNumber } from '../arguments.ts';
import { type CommonFlags, EXIT, addCommand, print } from '../command.ts';
import { cell, jobText } from '../job-text.ts';
import { withExisting } from '../open.ts';
import { dim, formatTime, table } from '../text.ts';

type ListFlags = CommonFlags &
  Pick<JobQuery, 'state' | 'key' | 'text' | 'cursor'> & { from?: string; to?: string; limit: number };

async function list(app: Refloat, flow: string | undefined, flags: ListFlags) {
  const { parseWindow } = await import('../../core/time.ts');
  const { state, key, text, limit } = flags;
  const window = parseWindow(flags, { now: Date.now(), zone: app.engine.timezone });
  const items: JobSummary[] = [];
  let next: string | null = null;
  for (const name of flow === undefined ? Object.keys((await app.status()).flows) : [flow]) {
    const enough = items.length + limit;
    next = flags.cursor ?? null;
    do {
      const page = await app.jobs({
        flow: name,
        state,
        key,
        text,
        ...window,
        limit: enough - items.length,
        cursor: next ?? undefined,
      });
      items.push(...page.items);
      next = page.next;
    } while (next !== null && items.length < enough);
  }
  return { items, next: flow === undefined ? null : next };
}

export function register(program: Command): void {
  const jobs = program.command('jobs').description('list, show and cancel jobs');

  addCommand(jobs, 'list [flow]', 'list jobs, newest first')
    .addOption(new Option('--state <state>', 'only jobs in this state').choices([...JOB_STATES, 'conflict']))
    .option('--key <key>', 'only jobs with this key')
    .option('--text <text>', 'only jobs with this text in the key, reason, payload or a reply')
    .option('--from <time>', 'received since: ISO, local time, or a span such as 36h')
    .option('--to <time>', 'received until')
    .option('--limit <count>', 'the most to list for a flow', wholeNumber, 50)
    .option('--cursor <cursor>', 'continue an earlier list')
    .action(async (flow: string | undefined, flags: ListFlags) => {
      const page = await withExisting(flags, (app) => list(app, flow, flags));
      const rows = page.items.map((job) => [
        String(job.id),
        job.flow,
        cell(job.key, 40),
        job.state,
        job.attempts,
        formatTime(job.receivedAt),
        job.state === 'done' ? '' : cell(job.reason),
      ]);
      const more = page.next === null ? '' : dim(`\nThere may be more: add --cursor ${page.next}`);
      print(flags, page, () =>
        rows.length === 0
          ? 'No job matches.'
          : table(['id', 'flow', 'key', 'state', 'tries', 'received', 'reason'], rows) + more,
      );
    });

  addCommand(jobs, 'show', "show a job's payload, attempts and history")
    .argument('<id>', 'from `jobs list`', wholeNumber)
    .action(async (id: number, flags: CommonFlags) => {
      const job = await withExisting(flags, (app) => app.job(id));
      print(flags, job, () => jobText(job));
    });

  addCommand(jobs, 'cancel <flow> <key>', 'cancel a job that is still waiting')
    .option('--by <name>', 'your name, for the history')
    .action(async (flow: string, key: string, flags: CommonFlags & { by?: string }) => {
      const cancelled = await withExisting(flags, (app) => app.cancel(flow, key, { who: flags.by }));
      print(
        flags,
        { cancelled },
        () => (cancelled ? 'Cancelled.' : 'No job with that key is waiting.'),
        cancelled ? EXIT.fine : EXIT.foundProblem,
      );
    });
}
