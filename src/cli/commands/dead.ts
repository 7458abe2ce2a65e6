import { readFile } from 'node:fs/promises';
import { buffer as readAll } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { CAUSES, type Cause, LETTER_STATES } from '../../core/job.ts';
import { plural } from '../../core/units.ts';
import type { Refloat } from '../../index.ts';
import { decodeText } from '../../io/text.ts';
import type { LetterFilter } from '../../library/types.ts';
import { wholeNumber } from '../arguments.ts';
import { type CommonFlags, EXIT, addCommand, confirm, print, printPages } from '../command.ts';
import { cell, jobText } from '../job-text.ts';
import { withExisting } from '../open.ts';
import { progressLine } from '../progress.ts';
import {
  type DeliveryFlags,
  type WindowFlags,
  addDeliveryFlags,
  addSignature,
  addWindowFlags,
  deliveryOf,
  whoOf,
  windowOf,
  writePieces,
} from '../recovery-flags.ts';
import { groupsText, planText, replayedText } from '../recovery-text.ts';
import { dim, formatTime, plain, table } from '../text.ts';

type Flags = CommonFlags &
  WindowFlags &
  DeliveryFlags &
  Pick<LetterFilter, 'state' | 'key' | 'group' | 'text'> & { cause?: Cause };

const SHOWN = 50;
const ASIDE = ['filtered', 'conflict'];

/** A subcommand that works on some of a flow's letters. */
function addChoosing(parent: Command, name: string, description: string, states: string[] = []): Command {
  const command = addCommand(parent, `${name} <flow>`, description)
    .argument('[ids...]', 'only these', (id: string, ids: number[] = []) => [...ids, wholeNumber(id)])
    .option('--group <group>', 'only this group, from `dead groups`')
    .addOption(new Option('--cause <cause>', 'only this cause').choices(CAUSES))
    .option('--key <key>', 'only this key')
    .option('--text <text>', 'only those with this text in the key, reason, payload or a reply');
  if (states.length > 0) command.addOption(new Option('--state <state>', 'instead of the open ones').choices(states));
  return addWindowFlags(command, 'received since');
}

function filterOf(app: Refloat, flow: string, ids: number[], flags: Flags): LetterFilter {
  const { state, key, group, text, cause } = flags;
  return {
    flow,
    state,
    key,
    group,
    text,
    ids: ids.length > 0 ? ids : undefined,
    causes: cause && [cause],
    ...windowOf(app, flags),
  };
}

async function* pagesOf(app: Refloat, filter: LetterFilter, limit: number) {
  let left = limit;
  let cursor: string | undefined;
  do {
    const page = await app.recovery.letters({ ...filter, limit: left, cursor });
    yield page.items;
    left -= page.items.length;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined && left > 0);
}

async function list(app: Refloat, filter: LetterFilter, flags: Flags & { limit?: number }): Promise<void> {
  const total = await app.recovery.countLetters(filter);
  const pages = pagesOf(app, filter, flags.limit ?? (flags.json ? Infinity : SHOWN));
  if (flags.json) return printPages({ total }, pages);
  const rows = (await Array.fromAsync(pages))
    .flat()
    .map(({ id, key, state, cause, at, reason }) => [
      String(id),
      cell(key, 40),
      state,
      cause ?? '',
      formatTime(at),
      cell(reason),
    ]);
  const more = total > rows.length ? dim(`\n… of ${total}. Narrow it, or raise --limit.`) : '';
  print(flags, undefined, () =>
    total === 0
      ? `${filter.flow} has no such dead letter.`
      : table(['id', 'key', 'state', 'cause', 'since', 'reason'], rows) + more,
  );
}

function registerReading(dead: Command): void {
  const states = [...LETTER_STATES, 'any', ...ASIDE];
  addChoosing(dead, 'groups', 'count the open letters by cause, with what each group needs').action(
    async (flow: string, ids: number[], flags: Flags) => {
      const groups = await withExisting(flags, (app) => app.recovery.groupLetters(filterOf(app, flow, ids, flags)));
      print(flags, groups, () => groupsText(flow, groups));
    },
  );

  addChoosing(dead, 'list', 'list the open letters, oldest first', states)
    .option('--limit <count>', `the most to list (default: ${SHOWN}, or all with --json)`, wholeNumber)
    .action((flow: string, ids: number[], flags: Flags) =>
      withExisting(flags, (app) => list(app, filterOf(app, flow, ids, flags), flags)),
    );

  addCommand(dead, 'show', "show a letter's payload, attempts and history")
    .argument('<id>', 'from `dead list`', wholeNumber)
    .action(async (id: number, flags: CommonFlags) => {
      const job = await withExisting(flags, (app) => app.job(id));
      print(flags, job, () => jobText(job));
    });

  addChoosing(dead, 'export', 'write letters and their payloads to a file', states)
    .requiredOption('-o, --output <file>', 'CSV if it ends in .csv, else JSON Lines')
    .action(async (flow: string, ids: number[], flags: Flags & { output: string }) => {
      const { output } = flags;
      const exported = await withExisting(flags, async (app) => {
        const filter = filterOf(app, flow, ids, flags);
        const total = await app.recovery.countLetters(filter);
        await writePieces(output, app.recovery.exportLetters(filter, /\.csv$/i.test(output) ? 'csv' : 'jsonl'));
        return total;
      });
      print(flags, { exported, output }, () => `${plural(exported, 'letter')} written to ${output}.`);
    });
}

function registerClosing(dead: Command): void {
  const kinds = [
    ['resolve', 'resolved', 'mark letters as done, because their effect exists', 'resolveLetters'],
    ['discard', 'discarded', 'give letters up, with a reason', 'discardLetters'],
  ] as const;
  for (const [name, as, description, method] of kinds) {
    addSignature(addChoosing(dead, name, description))
      .addOption(new Option('--reason <text>', 'why, for whoever asks later').makeOptionMandatory(as === 'discarded'))
      .option('-y, --yes', 'do not ask')
      .action(async (flow: string, ids: number[], flags: Flags & { reason: string }) => {
        const closed = await withExisting(flags, async (app) => {
          const filter = filterOf(app, flow, ids, flags);
          const total = await app.recovery.countLetters(filter);
          if (total > 0 && ids.length === 0)
            await confirm(flags, `Mark ${plural(total, 'letter')} of ${flow} as ${as}?`);
          return app.recovery[method](filter, {
            who: whoOf(flags),
            reason: flags.reason,
            atMost: flags.yes ? undefined : total,
          });
        });
        const text = () => (closed > 0 ? `${plural(closed, 'letter')} ${as}.` : 'No open letter matches.');
        print(flags, { [as]: closed }, text, closed > 0 ? EXIT.fine : EXIT.foundProblem);
      });
  }
}

export function register(program: Command): void {
  const dead = program.command('dead').description('work through dead letters: the jobs that need a person');
  registerReading(dead);

  addSignature(addCommand(dead, 'edit', 'give a letter another payload to send; the original is kept'))
    .argument('<id>', 'from `dead list`', wholeNumber)
    .argument('<file>', 'the new payload as JSON or as a form, or - for standard input')
    .option('--reason <text>', 'what you changed')
    .option('-y, --yes', "do not ask before replacing someone else's edit")
    .action(async (id: number, file: string, flags: Flags & { reason?: string }) => {
      const body = decodeText(await (file === '-' ? readAll(process.stdin) : readFile(file)), file);
      let keyBefore = '';
      const { flow, key } = await withExisting(flags, async (app) => {
        const who = whoOf(flags);
        const before = await app.job(id);
        keyBefore = before.key;
        const edits = before.actions.filter(({ action }) => action === 'edit');
        const editor = edits.at(-1)?.who ?? who;
        if (editor !== who)
          await confirm(flags, `${plain(editor)} has edited this letter already. Replace their edit?`);
        await app.recovery.editLetter(id, body, { who, reason: flags.reason, edits: edits.length });
        return app.job(id);
      });
      const moved = key === keyBefore ? '' : ` Its key is now ${plain(key)}, in place of ${plain(keyBefore)}.`;
      print(flags, { edited: id, key }, () => `Edited.${moved} To send it: refloat dead replay ${flow} ${id}`);
    });

  addDeliveryFlags(addChoosing(dead, 'replay', 'send letters again: a canary of 5, checked, then batches', ASIDE))
    .option('--new-key <key>', 'for one conflict or letter without a key: the key to send it under')
    .option('--step-done <names...>', "a handler's steps that did take effect: it carries on after them")
    .option('--step-again <names...>', "a handler's steps to run again")
    .option('--dry-run', 'say what it would do')
    .action(
      (
        flow: string,
        ids: number[],
        flags: Flags & { newKey?: string; dryRun?: boolean; stepDone?: string[]; stepAgain?: string[] },
      ) =>
        withExisting(flags, async (app) => {
          const filter = filterOf(app, flow, ids, flags);
          const plan = await app.recovery.planReplay(filter);
          if (flags.dryRun) return print(flags, plan, () => planText(plan));
          if (plan.total > 0) await confirm(flags, `${planText(plan)}\nReplay?`);
          const progress = progressLine();
          const replay = await app.recovery
            .replay(filter, {
              ...deliveryOf(app, flow, flags),
              newKey: flags.newKey,
              stepsDone: flags.stepDone,
              stepsAgain: flags.stepAgain,
              atMost: flags.yes ? undefined : plan.total,
              onProgress: ({ stage, total, remaining, queued }) =>
                progress.show(`${stage}: ${total - remaining - queued} of ${total}`),
            })
            .finally(progress.clear);
          const isFine = !replay.stop && replay.failed + replay.inDoubt === 0 && !replay.discarded && !replay.filtered;
          print(flags, replay, () => replayedText(replay), isFine ? EXIT.fine : EXIT.foundProblem);
        }),
    );

  registerClosing(dead);
}
