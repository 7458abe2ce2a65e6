import type { Command } from 'commander';
import { EXIT, isInteractive, print, stopSignal } from '../command.ts';
import { bold, dim, green, red, table } from '../text.ts';

export function register(program: Command): void {
  program
    .command('demo')
    .description('play a bad day between a stand-in shop and invoicing API, and count the result')
    .option('--json', 'print one JSON document')
    .option('--exit', 'end after the count, even on a terminal')
    .action(async (flags: { json?: boolean; exit?: boolean }) => {
      const signal = stopSignal();
      const [{ setStage }, story] = await Promise.all([import('../demo/stage.ts'), import('../demo/story.ts')]);
      const write = (text: string) => void (flags.json || process.stdout.write(`${text}\n`));
      const stage = await setStage();
      try {
        write(dim('A stand-in shop → Refloat → a stand-in invoicing API, all on this machine.'));
        const result = await story.playBadDay(
          stage,
          { scene: (title) => write(`\n${bold(title)}`), say: (text) => write(`  ${text}`) },
          signal,
        );
        const { agree, orders, invoices, missing, duplicated, totals } = result;
        const rows = [
          ['orders at the shop', orders, totals.orders],
          ['invoices at the API', invoices, totals.invoices],
        ];
        const verdict = (agree ? green : red)(
          `${missing} missing, ${duplicated} duplicated. The counts ${agree ? 'agree' : 'do not agree'}.`,
        );
        print(
          flags,
          result,
          () => `\n${table(['', 'count', 'total'], rows)}\n\n${verdict}`,
          agree ? EXIT.fine : EXIT.foundProblem,
        );
        if (!agree || flags.exit || !isInteractive(flags)) return;

        await story.leaveIncident(stage, signal);
        const { signInLink } = await import('../../server/admin/index.ts');
        write(`\n${bold('Your turn.')} More webhooks were lost, and one bad order keeps the incident from closing:`);
        write(`  ${signInLink(stage.app.context, stage.urls.admin ?? '')}`);
        write(
          dim(
            `  or: refloat dead groups invoices --config ${stage.config}\nOrders keep coming. Ctrl-C ends the demo and removes its files.`,
          ),
        );
        await story.keepSelling(stage, signal);
      } finally {
        await stage.close();
      }
    });
}
