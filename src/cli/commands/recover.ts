import { join } from 'node:path';
import type { Command } from 'commander';
import { inWords } from '../../core/sentences/index.ts';
import { describeWindow } from '../../core/time.ts';
import type { Refloat } from '../../index.ts';
import { reportName, reportsFolder } from '../../recovery/incident/report-files.ts';
import { replayText } from '../../recovery/incident/wording.ts';
import type { Incident, Proposal } from '../../library/types.ts';
import { type CommonFlags, EXIT, addCommand, confirm, isInteractive, print } from '../command.ts';
import { verdictText } from '../doctor-text.ts';
import { withApp, withExisting } from '../open.ts';
import { progressLine } from '../progress.ts';
import {
  type DeliveryFlags,
  type WindowFlags,
  addDeliveryFlags,
  addWindowFlags,
  deliveryOf,
  whoOf,
  windowOf,
} from '../recovery-flags.ts';
import { differencesText, lines, paragraphs, readingText, stepText, stopText } from '../recovery-text.ts';
import { writeReport } from '../report-files.ts';
import { dim, green, plain } from '../text.ts';

type Flags = CommonFlags &
  WindowFlags &
  DeliveryFlags &
  Partial<Record<'owner' | 'checked' | 'abandon' | 'reports', string>> & { plan?: boolean; enableHook?: boolean };

/** Stops after which nobody can tell whether the ends agree. */
const UNKNOWN = ['incomplete', 'check-failed'];

/** The window may be whole, but the outage is not over while the source's events still do not get in. */
const STILL_MISSING = ['hook-disabled', 'hook-deleted', 'signatures-failing', 'sender-errors'];

async function writeReports(app: Refloat, { id }: Incident, flags: Flags): Promise<string[]> {
  const dir = flags.reports ?? reportsFolder(app.engine);
  try {
    const markdown = await app.recovery.report(id, 'markdown');
    const html = await app.recovery.report(id, 'html');
    return await writeReport(join(dir, reportName(id)), { markdown, html });
  } catch (error) {
    // The recovery itself is done, and must not look as if it had failed.
    process.stderr.write(`The report could not be written to ${dir}: ${String(error)}\nThe console has it too.\n`);
    return [];
  }
}

async function holdsText(app: Refloat, flow: string): Promise<string> {
  const names = (await app.status()).flows[flow]?.holds.map(({ name }) => name) ?? [];
  const still = names.length > 0 ? ` It is still held by: ${names.join(', ')}.` : '';
  return `The incident's hold on ${flow} is lifted.${still}`;
}

async function agree(app: Refloat, proposal: Proposal, flags: Flags): Promise<void> {
  const { flow, open, evidence } = proposal;
  const typed = windowOf(app, flags);
  const window = { from: typed.from ?? proposal.window?.from, to: typed.to ?? proposal.window?.to };
  // With no window there is nothing to agree to, and `recover` says what it needs.
  if (window.from === undefined) return;
  const what = open ? `Carry on ${plain(open.owner)}'s recovery of ${flow}` : `Hold ${flow} and recover`;
  await confirm(
    flags,
    lines(...(typed.from === undefined ? evidence : []), `${what}, ${describeWindow(window, app.engine.timezone)}?`),
  );
}

async function wantsHook({ hook }: Proposal, flags: Flags): Promise<boolean> {
  if (!hook || flags.enableHook) return hook !== null;
  if (flags.yes || !isInteractive(flags)) return false;
  const question = `The sender has ${hook.state} its webhook. ${plain(hook.detail)} Turn it on again?`;
  return (await (await import('@clack/prompts')).confirm({ message: question })) === true;
}

async function recover(app: Refloat, flow: string, flags: Flags): Promise<void> {
  const proposal = await app.recovery.propose(flow);
  await agree(app, proposal, flags);
  const enableHook = await wantsHook(proposal, flags);
  const progress = progressLine();
  const staysHeld = `${proposal.idempotency === 'none' ? 'The incident stays open' : `${flow} stays held`}. To give up, and let what is waiting go: refloat recover ${flow} --abandon "why"`;
  let shown = 0;
  let hasBegun = false;
  const incident = await app.recovery
    .recover(flow, {
      ...deliveryOf(app, flow, flags),
      ...windowOf(app, flags),
      incident: proposal.open?.id ?? null,
      owner: flags.owner,
      checked: flags.checked,
      enableHook,
      onProgress({ steps, replay }, reading) {
        progress.clear();
        const ended = steps.filter(({ state }) => state === 'done' || state === 'stopped');
        for (const step of flags.json ? [] : ended.slice(shown)) process.stdout.write(`${stepText(step)}\n`);
        shown = ended.length;
        hasBegun = steps[0]?.state === 'done';
        if (reading) progress.show(readingText(reading));
        else if (replay?.state === 'running') progress.show(inWords(replayText(replay)));
      },
    })
    .finally(progress.clear)
    .catch((error: unknown) => {
      if (hasBegun) process.stderr.write(`${staysHeld}\n`);
      throw error;
    });

  const { closed, stop, after } = incident;
  const reports = await writeReports(app, incident, flags);
  const remaining = stop?.code === 'differences' && after ? (await app.recovery.differences(after.id)).items : [];
  const hook = enableHook ? (await app.recovery.propose(flow)).hook : proposal.hook;
  const verdict = await app.doctor.verdict({ flow });
  const holds = await holdsText(app, flow);
  const text = () =>
    `\n${paragraphs(
      differencesText(remaining),
      closed && green(`Closed. ${holds}`),
      stop && lines(stopText(stop), dim(staysHeld)),
      closed && verdict.level !== 'green' && verdictText(verdict),
      reports.length > 0 && dim(`Report: ${reports.join(' and ')}`),
    )}`;
  const isMended = closed && !verdict.findings.some(({ code }) => STILL_MISSING.includes(code));
  const exit = isMended ? EXIT.fine : UNKNOWN.includes(stop?.code ?? '') ? EXIT.couldNotRun : EXIT.foundProblem;
  print(flags, { ...incident, reports, hook, verdict }, text, exit);
}

export function register(program: Command): void {
  const command = addCommand(program, 'recover <flow>', 'run the six-step plan after an outage, or carry it on');
  addDeliveryFlags(addWindowFlags(command, 'the window starts (default: the first trouble on record)'))
    .option('--owner <name>', "the person who answers for it (default: the flow's owner)")
    .option('--checked <text>', 'where the destination cannot be read: what you counted there')
    .option('--enable-hook', "turn the source's webhook on again if its sender disabled it")
    .option('--reports <folder>', 'where to write the report (default: incidents, beside the config)')
    .option('--plan', "print the flow's runbook, and do nothing")
    .option('--abandon <reason>', 'end the open incident without closing it, and lift its hold')
    .action((flow: string, flags: Flags) =>
      (flags.plan || flags.abandon !== undefined ? withExisting : withApp)(flags, async (app) => {
        if (flags.plan) {
          const runbook = app.recovery.runbook(flow);
          return print(flags, { runbook }, () => runbook);
        }
        if (flags.abandon === undefined) return recover(app, flow, flags);
        const incident = await app.recovery.abandon(flow, { who: whoOf(flags), reason: flags.abandon });
        const reports = await writeReports(app, incident, flags);
        const holds = await holdsText(app, flow);
        print(flags, { ...incident, reports }, () => `Abandoned. ${holds}`);
      }),
    );
}
