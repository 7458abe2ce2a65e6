import type { Command } from 'commander';
import { worded } from '../../core/sentences/index.ts';
import { parseTime } from '../../core/time.ts';
import { plural } from '../../core/units.ts';
import type { Refloat } from '../../index.ts';
import type { Choice } from '../../trial/inbox.ts';
import { addCommand, type CommonFlags, confirm, print, stopSignal } from '../command.ts';
import { handedText, inboxText } from '../inbox-text.ts';
import { withExisting } from '../open.ts';
import { whoOf } from '../recovery-flags.ts';

interface Flags extends CommonFlags {
  from?: string;
  yes?: boolean;
}

const inbox = () => import('../../trial/inbox.ts');

/** The kept events that the person has agreed to, and none that come meanwhile. */
async function agreedChoice(
  { engine }: Refloat,
  source: string,
  flags: Flags,
  ask: (events: string) => string,
): Promise<Choice> {
  const from =
    flags.from === undefined ? undefined : parseTime(flags.from, { now: engine.clock.now(), zone: engine.timezone });
  const { count, newest } = await (await inbox()).countKept(engine, { source, from });
  if (count > 0) await confirm(flags, ask(plural(count, 'kept event')));
  return { source, from, upTo: newest ?? 0, who: whoOf({}), signal: stopSignal() };
}

const addChoiceFlags = (command: Command) =>
  command
    .option('--from <time>', 'only those received since then: ISO, local time, a day, or a span such as 36h')
    .option('--yes', 'do not ask');

export function register(program: Command): void {
  const parent = program.command('inbox').description('what a source has received, kept and refused');

  addCommand(parent, 'show <source>', 'its latest events, and why requests were refused').action(
    (source: string, flags: Flags) =>
      withExisting(flags, async ({ engine }) => {
        const shown = worded(await (await inbox()).readInbox(engine, source));
        print(flags, shown, () => inboxText(shown));
      }),
  );

  addChoiceFlags(addCommand(parent, 'hand <source>', 'give the events that it kept to its flows')).action(
    (source: string, flags: Flags) =>
      withExisting(flags, async (app) => {
        const choice = await agreedChoice(
          app,
          source,
          flags,
          (events) => `Deliver ${events} through the flows of ${source}?`,
        );
        const handed = await (await inbox()).handOver(app.engine, choice);
        print(flags, handed, () => handedText(handed));
      }),
  );

  addChoiceFlags(addCommand(parent, 'discard <source>', 'delete the events that it kept')).action(
    (source: string, flags: Flags) =>
      withExisting(flags, async (app) => {
        const choice = await agreedChoice(app, source, flags, (events) => `Delete ${events} for good?`);
        const count = await (await inbox()).discardKept(app.engine, choice);
        print(flags, { count }, () => `${plural(count, 'event')} discarded.`);
      }),
  );
}
