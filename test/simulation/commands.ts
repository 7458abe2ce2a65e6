// Refloat's commands as a person gives them. Each tells the story what was said, and shows the judge what was claimed.
import { codeOf, messageOf } from '../../src/core/errors.ts';
import { inWords } from '../../src/core/sentences/index.ts';
import type {
  Difference,
  Incident,
  Letter,
  LetterFilter,
  ReconcileOptions,
  RecoverOptions,
  Refloat,
  Replay,
  ReplayOptions,
  Run,
} from '../../src/index.ts';
import { countsText, replayText } from '../../src/recovery/incident/wording.ts';
import type { Desk } from './operator.ts';
import { flowsOf } from './settings.ts';
import type { Body } from './shop.ts';
import { type World, destinationOf } from './world.ts';

const nameOf = ({ judge }: World, { flow, key }: { flow: string; key: string }) => judge.itemOf(flow, key)?.name ?? key;

export async function openLetters({ app }: Desk, flow: string): Promise<Letter[]> {
  return (await app.recovery.letters({ flow, limit: 1000 })).items;
}

export async function judgeRun(world: World, app: Refloat, run: Run): Promise<Difference[]> {
  const { items } = await app.recovery.differences(run.id);
  const outcome = run.complete ? inWords(countsText(run)) : run.problem?.message;
  world.story.tell(`the run of ${run.flow} by ${run.who} says: ${outcome}`);
  for (const { key, kind, detail } of items) world.story.tell(`${kind}: ${detail}`, nameOf(world, { ...run, key }));
  world.judge.run(run, items);
  return items;
}

export async function reconcile(desk: Desk, flow: string, options: Omit<ReconcileOptions, 'who' | 'onProgress'>) {
  const { world, app, who, signal, tell } = desk;
  const window = options.from === undefined ? 'all' : `the last ${(world.time.now() - options.from) / 60_000} minutes`;
  tell(`reconciles ${window} of ${flow}${options.dryRun ? ', as a dry run' : ''}`);
  const run = await app.recovery.reconcile(flow, { ...options, who, signal });
  return { run, differences: await judgeRun(world, app, run) };
}

type PersonsWord = Pick<ReplayOptions, 'acceptDuplicates' | 'stepsDone' | 'stepsAgain'>;

export async function replay(desk: Desk, filter: LetterFilter, word: PersonsWord = {}): Promise<Replay> {
  const { app, who, signal, tell } = desk;
  const which = filter.ids ? `letter ${filter.ids.join(', ')}` : 'the letters';
  tell(`replays ${which} of ${filter.flow}${filter.ids ? ` with ${JSON.stringify(word)}` : ''}`);
  const result = await app.recovery.replay(filter, { ...word, who, signal });
  tell(`is told: ${inWords(replayText(result))} ${result.stop?.reason ?? ''}`);
  return result;
}

export async function recover(desk: Desk, flow: string, options: Omit<RecoverOptions, 'who'> = {}): Promise<Incident> {
  const { world, app, who, signal, tell } = desk;
  tell(`recovers ${flow}${options.acceptDuplicates ? ', accepting duplicates' : ''}`);
  const incident = await app.recovery.recover(flow, { ...options, who, signal });
  const { closed, stop, steps } = incident;
  tell(closed ? `is told: Closed. ${steps.at(-1)?.summary}` : `is told: ${stop?.reason} (${stop?.code})`);
  if (closed) world.judge.closed(incident);
  return incident;
}

export async function abandon({ app, who, tell }: Desk, flow: string): Promise<void> {
  await app.recovery.abandon(flow, { who, reason: 'No time for it.' });
  tell(`abandons the incident of ${flow}`);
}

export async function resume({ world, app, who, tell }: Desk, flow: string): Promise<void> {
  const { lifted } = await app.resume(flow, { who });
  tell(`resumes ${flow}, which lifts ${lifted.join(' and ') || 'nothing'}`);
  if (lifted.includes('restore')) world.judge.skippedRecovery();
}

/** Corrects what the destination refuses, if there is anything. */
export async function edit({ world, app, who, tell }: Desk, letter: Letter): Promise<void> {
  const job = await app.job(letter.id);
  const body = JSON.parse(job.editedBody ?? job.body ?? '{}') as Body;
  const item = world.judge.itemOf(letter.flow, body.ref);
  if (!item || (body.vat && body.id === item.body.id)) return;
  tell(`edits letter ${letter.id}`, item.name);
  try {
    await app.recovery.editLetter(letter.id, JSON.stringify({ ...body, id: item.body.id, vat: 'V' }), { who });
  } catch (error) {
    tell(`is refused: ${messageOf(error)}`, item.name);
    if (codeOf(error) === 'key_in_doubt') return;
    if (codeOf(error) !== 'key_taken') throw error;
    // The order is still owed, but not the version that this letter held.
    const { accepted } = world.judge.of(item.name);
    if (accepted) accepted.version = 1;
    await app.recovery.discardLetters({ flow: letter.flow, ids: [letter.id] }, { who, reason: 'It has another job.' });
  }
}

export async function discard({ world, app, who, tell }: Desk, letter: Letter): Promise<void> {
  tell(`discards letter ${letter.id}`, nameOf(world, letter));
  world.judge.of(nameOf(world, letter)).isWaived = true;
  await app.recovery.discardLetters({ flow: letter.flow, ids: [letter.id] }, { who, reason: 'Booked by hand.' });
}

export async function explain({ world, app, who, tell }: Desk, run: Run, { key, kind }: Difference): Promise<void> {
  const name = nameOf(world, { flow: run.flow, key });
  tell(`explains that it is ${kind}`, name);
  // A record that is there and right is still owed, whatever is said of it.
  if (kind !== 'unexpected') world.judge.of(name).isWaived = true;
  await app.recovery.explain(run.id, { keys: [key] }, { who, reason: 'It is known.' });
}

/** Looks at the destination for a letter in doubt, and tells Refloat the truth. */
export async function settleDoubt(desk: Desk, letter: Letter): Promise<unknown> {
  const { world, app, who, tell } = desk;
  const name = nameOf(world, letter);
  const filter = { flow: letter.flow, ids: [letter.id] };
  const destination = destinationOf(world);
  const isThere = destination.held(name).length > 0;
  if (world.server.settings.business === 'invoices with emails') {
    const happened = { invoice: isThere, email: destination.emailed.has(name) };
    const steps = Object.groupBy(['invoice', 'email'] as const, (step) =>
      happened[step] ? 'stepsDone' : 'stepsAgain',
    );
    if (steps.stepsAgain) return replay(desk, filter, { ...steps, acceptDuplicates: !isThere });
  }
  if (!isThere) return replay(desk, filter, { acceptDuplicates: true });
  tell(`sees it at the destination, and resolves letter ${letter.id}`, name);
  await app.recovery.resolveLetters(filter, { who });
}

/** Gives what keeps Refloat from being green. If nothing does, that is a claim. */
export async function examine({ world, app, tell }: Desk): Promise<string[]> {
  const since = world.time.now();
  const before = await app.status();
  const verdict = await app.doctor.verdict();
  world.judge.verdict(verdict);
  const findings = verdict.findings.filter(({ severity }) => severity !== 'notice');
  const troubles = findings.filter(({ code }) => !BESIDE_THE_POINT.includes(code)).map(({ evidence }) => evidence);
  for (const { flows } of [before, await app.status()]) {
    for (const [flow, { waiting, running }] of Object.entries(flows))
      if (waiting + running > 0) troubles.push(`${flow} has unfinished jobs.`);
  }
  tell(`asks the doctor, and is told: ${troubles[0] ?? 'Nothing is wrong.'}`);
  if (troubles.length === 0) world.judge.nothingWrong(since);
  return troubles;
}

/** A change to an invoiced order is corrected by hand, which only a person can know. All else has to be mended. */
export async function acknowledgeChanges({ app, who, tell }: Desk, flow: string): Promise<void> {
  for (const { code, id } of await app.doctor.examine({ flow })) {
    if (code !== 'conflicts' || id === undefined) continue;
    tell(`acknowledges ${id}`);
    await app.doctor.acknowledge(id, { who });
  }
}

/** Findings about the machine, or about a shop that sends more or less than usual. */
const BESIDE_THE_POINT = ['source-silent', 'cpu-bound', 'disk-low'];

export async function judgeDoneJobs({ world, app }: Desk): Promise<void> {
  for (const { name: flow } of flowsOf(world.server.settings))
    for (const job of (await app.jobs({ flow, state: 'done', limit: 1000 })).items) world.judge.delivered(job);
}
