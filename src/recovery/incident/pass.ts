import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { windowText } from '../../core/time.ts';
import { pause } from '../../engine/holds.ts';
import type { Source } from '../../engine/model.ts';
import { sleep } from '../../io/clock.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import { RESTORE_HOLD } from '../../store/ops/holds.ts';
import type { FlowContext } from '../flow-context.ts';
import { enableHook, inspectHook } from '../hooks.ts';
import { problemOf } from '../problem.ts';
import { reconcile } from '../reconcile/index.ts';
import { allDifferences } from '../reconcile/runs.ts';
import { noteCoverage } from '../reconcile/schedule.ts';
import type { Run } from '../reconcile/types.ts';
import { writeRecord } from '../records.ts';
import { replay } from '../replay/index.ts';
import { lastLook } from '../replay/looks.ts';
import { INTERRUPTED, selectLetters, type Chosen } from '../replay/plan.ts';
import { afterEarlier } from '../replay/recount.ts';
import type { Replay } from '../replay/types.ts';
import { holdsOn, Stopped, takeBack } from '../replay/watch.ts';
import { drain, sendBacklogCanary } from './backlog.ts';
import { recoverEarlier } from './chain.ts';
import { STEPS, type Incident, type IncidentStep, type RecoverOptions } from './types.ts';
import { requireAgreement } from './verdict.ts';
import { countsText, replayText, totalsText } from './wording.ts';

/** Counting is repeated this often while all that stands in the way is work in flight. */
const MOST_COUNTS = 3;

const countsSentence = (run: Run) => say('counts.sentence', { counts: countsText(run) });

const deliveredBy = async ({ engine, flow }: FlowContext) => (await engine.store.totals())[flow.name]?.delivered ?? 0;

export const freshSteps = (): IncidentStep[] =>
  STEPS.map((name, at) => ({ number: at + 1, title: say(`step.${name}`), state: 'todo', at: null, summary: '' }));

/** One pass through the six steps. Each is safe to repeat, so carrying on is simply another pass. */
export class Pass {
  readonly #context: FlowContext;
  readonly #options: RecoverOptions;
  readonly #incident: Incident;
  #run: Run | undefined;
  #hasSent = false;
  #backlogUntil = 0;
  /** A canary was seen at the destination, so the rest may follow. */
  #isProved = false;

  constructor(context: FlowContext, options: RecoverOptions, incident: Incident) {
    this.#context = context;
    this.#options = options;
    this.#incident = incident;
  }

  /** True if every step was done. */
  async run(): Promise<boolean> {
    const incident = this.#incident;
    const steps = [
      () => this.#hold(),
      () => this.#fixWindow(),
      () => this.#confirmIdempotency(),
      () => this.#reconcile(),
      () => this.#replay(),
      () => this.#count(),
    ];
    const { engine, flow } = this.#context;
    this.#isProved = (await lastLook(engine, flow.name)) !== undefined;
    Object.assign(incident, { steps: freshSteps(), stop: null });
    for (const [at, work] of steps.entries()) {
      const step = incident.steps[at] as IncidentStep;
      try {
        this.#options.signal?.throwIfAborted();
        await this.#mark(step, 'running', '');
        await this.#mark(step, 'done', await work());
      } catch (error) {
        if (this.#options.signal?.aborted) await takeBack(this.#context, () => engine.store.holdBack(flow.name));
        const failure = { ...INTERRUPTED, reason: problemOf(this.#context.engine, error).message };
        incident.stop = error instanceof Stopped ? error.stop : failure;
        await this.#log(say('incident.stopped', { step: step.number, reason: incident.stop.reason }));
        await this.#mark(step, 'stopped', incident.stop.reason);
        if (error instanceof Stopped) return false;
        throw error;
      }
    }
    return true;
  }

  async #save(): Promise<void> {
    await writeRecord(this.#context.engine, 'incident', this.#incident.id, this.#incident);
    this.#options.onProgress?.(this.#incident);
  }

  async #mark(step: IncidentStep, state: IncidentStep['state'], summary: Text): Promise<void> {
    Object.assign(step, { state, summary, at: await this.#context.engine.store.now() });
    await this.#save();
  }

  async #log(text: Text): Promise<void> {
    this.#incident.log.push({ at: await this.#context.engine.store.now(), who: this.#options.who, text });
  }

  async #hold(): Promise<Text> {
    const { engine, flow } = this.#context;
    const { who } = this.#options;
    if (flow.destination.policy.idempotency === 'none' && !(await holdsOn(this.#context)).includes(INCIDENT_HOLD))
      return say('incident.notHeld');
    const reason = say('note.recovering', { owner: this.#incident.owner });
    await pause(engine, flow.name, { name: INCIDENT_HOLD, who, reason });
    if ((await holdsOn(this.#context)).includes(RESTORE_HOLD)) {
      this.#incident.followsRestore = true;
      await this.#save();
      await engine.store.lift({ flow: flow.name, name: RESTORE_HOLD, who });
    }
    this.#incident.deliveredBefore ??= await deliveredBy(this.#context);
    const trouble = this.#options.enableHook && flow.source ? await this.#enableHook(flow.source) : undefined;
    return paragraph(say('incident.held'), trouble);
  }

  /** Gives why it could not, which is no reason to leave what was missed unfetched. */
  async #enableHook(source: Source): Promise<Text | undefined> {
    const { engine } = this.#context;
    const { signal, to } = this.#options;
    try {
      if (((await inspectHook(engine, source, signal))?.state ?? 'active') === 'active') return undefined;
      await enableHook(engine, source, signal);
    } catch (error) {
      signal?.throwIfAborted();
      const { message, hint } = problemOf(engine, error);
      const trouble = paragraph(say('hook.notEnabled', { source: source.name }), message, hint);
      await this.#log(trouble);
      return trouble;
    }
    await this.#log(say('hook.enabled', { source: source.name }));
    // Until this moment it was still losing events.
    if (to === undefined) this.#incident.window.to = Math.max(this.#incident.window.to, await engine.store.now());
    return undefined;
  }

  /** A later pass can only widen it. */
  async #fixWindow(): Promise<Text> {
    const { window, owner: before } = this.#incident;
    const { from = window.from, to = window.to } = this.#options;
    const owner = (this.#incident.owner = this.#options.owner?.trim() || before);
    if (owner !== before) await this.#log(say('incident.newOwner', { owner, before }));
    Object.assign(window, { from: Math.min(from, window.from), to: Math.max(to, window.to) });
    return windowText(window, this.#context.engine.timezone);
  }

  #confirmIdempotency(): Promise<Text> {
    const { name, idempotency } = this.#context.flow.destination.policy;
    this.#incident.idempotency = idempotency;
    const meaning = say(`idempotency.${idempotency}`);
    if (idempotency !== 'none') return Promise.resolve(meaning);
    const advice = paragraph(say('idempotency.fix', { destination: name }), say('incident.thenAgain'));
    throw new Stopped('not-idempotent', meaning, advice);
  }

  async #compare(): Promise<Run> {
    const incident = this.#incident;
    const options = this.#options;
    const onProgress: Parameters<typeof reconcile>[1]['onProgress'] = (reading) =>
      options.onProgress?.(incident, reading);
    const run = await reconcile(this.#context, {
      ...incident.window,
      who: options.who,
      signal: options.signal,
      onProgress,
    });
    if (run.problem)
      throw new Stopped('incomplete', run.problem.message, run.problem.hint ?? say('incident.onceReadable'));
    incident.before ??= run;
    return (this.#run = incident.after = run);
  }

  async #reconcile(): Promise<Text> {
    const run = await this.#compare();
    return paragraph(countsSentence(run), run.filed > 0 && say('incident.filed', { count: run.filed }));
  }

  /** The open letters that arrived in the window, or whose key differs in it. */
  async #letters(): Promise<Chosen[]> {
    const { engine, flow } = this.#context;
    const { from, to } = this.#incident.window;
    const keys = new Set<string>();
    for await (const page of allDifferences(engine, this.#run as Run)) for (const { key } of page) keys.add(key);
    const letters = await selectLetters(this.#context, { flow: flow.name });
    return letters.filter(({ key, receivedAt }) => keys.has(key) || (receivedAt >= from && receivedAt <= to));
  }

  async #replay(): Promise<Text> {
    const context = this.#context;
    const options = this.#options;
    const incident = this.#incident;
    for (const text of await recoverEarlier(context, incident.window, options)) await this.#log(text);
    const earlier = incident.replay;
    const onProgress = (replay: Replay) => {
      incident.replay = earlier ? afterEarlier(earlier, replay) : replay;
      options.onProgress?.(incident);
    };
    const result = await replay(context, await this.#letters(), {
      ...options,
      note: `Incident ${incident.id}`,
      onProgress,
    });
    if (result.total > 0) await this.#log(say('incident.replayed', { replay: replayText(result) }));
    if (result.stop) throw new Stopped(result.stop.code, result.stop.reason, result.stop.advice);
    this.#backlogUntil = await context.engine.store.now();
    this.#isProved ||= result.canary?.isVerified ?? false;
    const backlog = await this.#sendBacklog(incident.window.to);
    this.#hasSent = result.total + backlog > 0;
    const replayed = incident.replay ?? result;
    // The flow is held, so all that it has delivered since the incident opened is this recovery's, in any pass.
    const delivered = await deliveredBy(context);
    const count = Math.max(backlog, delivered - (incident.deliveredBefore ?? delivered) - replayed.delivered);
    return paragraph(replayText(replayed), count > 0 && say('incident.sentBacklog', { count }));
  }

  /** Gives how many jobs that was. */
  async #sendBacklog(until: number): Promise<number> {
    const context = this.#context;
    const options = this.#options;
    const receivedBy = Math.min(until, this.#backlogUntil);
    const canary = this.#isProved ? undefined : await sendBacklogCanary(context, options, receivedBy);
    this.#isProved ||= canary?.isVerified ?? false;
    return (canary?.passed ?? 0) + (await drain(context, options, receivedBy));
  }

  async #count(): Promise<Text> {
    const { checked = '' } = this.#options;
    let run = this.#run as Run;
    // A window that ends in the future takes in new events for ever. Those simply wait for the hold to lift.
    const isUnsettled = () => run.inFlight !== null && run.inFlight.from <= this.#backlogUntil;
    for (let counts = 0; counts < MOST_COUNTS && ((counts === 0 && this.#hasSent) || isUnsettled()); counts++) {
      if (run.inFlight && isUnsettled()) await this.#sendBacklog(run.inFlight.to);
      // A job that ended in the millisecond in which a read begins counts as in flight.
      await sleep(this.#context.engine.clock, 2, this.#options.signal, 'awaited');
      run = await this.#compare();
    }
    const letters = await this.#letters();
    if (isUnsettled()) throw new Stopped('in-flight', countsSentence(run), say('incident.onceFinished'));
    requireAgreement(run, letters, { inDoubt: this.#incident.replay?.inDoubt, checked });
    if (!run.verified) await this.#log(say('incident.checkedByHand', { checked }));
    await noteCoverage(this.#context, run);
    const { totals } = run;
    return paragraph(countsSentence(run), totals && totalsText(totals), !run.verified && say('incident.unverified'));
  }
}
