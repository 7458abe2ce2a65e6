import { RefloatError, textOf } from '../../core/errors.ts';
import type { Ending, Progress } from '../../core/job.ts';
import { stringifyJson } from '../../core/json.ts';
import { digestOf } from '../../core/key.ts';
import { decide, type Decision, type Read } from '../../core/ledger.ts';
import { because, OutcomeError } from '../../core/outcome.ts';
import { EventScope } from '../../core/payload.ts';
import { say } from '../../core/sentences/index.ts';
import { isWithdrawal } from '../../core/withdrawal.ts';
import { TimeoutError, withCall } from '../../io/call.ts';
import { findRecords, wholeKeyOf } from '../ledger/find.ts';
import { keepOwnRecords } from '../ledger/own-records.ts';
import { takeTurn } from '../ledger/pace.ts';
import type { Attempt } from './attempt.ts';
import type { Engine, JobCall } from '../model.ts';
import { readLinks, readsResult, resultOf, type ReadLink } from './links.ts';
import { outgoingPayload } from './outgoing.ts';

/** Runs a read on the attempt's behalf, under a timeout of its own, so that it cannot eat into the send's. */
export function readFor<T>(engine: Engine, attempt: Attempt, work: (call: JobCall) => Promise<T>): Promise<T> {
  const limits = {
    timeoutMs: attempt.definition.policy.destination.timeoutMs,
    signal: attempt.signal,
    clock: engine.clock,
  };
  return withCall(limits, (call) =>
    work({
      signal: call.signal,
      onAbort: (listener) => call.onAbort(listener),
      record: (label, ms) => attempt.record(label, ms),
      begin: (label) => attempt.begin(label),
      allowMore: (ms) => call.allowMore?.(ms),
      ageMs: attempt.ageMs,
      usedFallback: (lookup) => attempt.usedFallback(lookup),
    }),
  );
}

/** What the destination's `find` shows for the attempt's key. */
async function look(engine: Engine, attempt: Attempt, beganAt: number): Promise<Read & { record: unknown }> {
  const { key, definition: flow } = attempt;
  const wholeKey = await wholeKeyOf(flow, key, new EventScope(attempt.body, attempt.headers));
  let requests = 0;
  const found = await findRecords(
    flow.destination,
    { key, wholeKey, sentAs: attempt.progress.sentAs },
    async (find) => {
      // The claim has paid for one request.
      if (requests++ > 0) await takeTurn(engine, flow.destination, attempt.signal);
      return readFor(engine, attempt, find);
    },
  );
  const own = new Map([[key, found]]);
  // What may be there already is everyone's record, whoever made it.
  if (!flow.policy.destination.findsFirst)
    await keepOwnRecords(engine, flow, own, { isAll: flow.destination.finder?.givesAll ?? false });
  const { records, isUnclear } = own.get(key) ?? found;
  return { beganAt, records: records.length, isUnclear, record: records[0] };
}

function endingFor(decision: Decision): Ending | undefined {
  switch (decision.to) {
    case 'close':
      return { kind: 'found' };
    case 'wait':
      return { kind: 'unproved', until: decision.until };
    case 'ask':
      return { kind: 'unsafe', ...because(say(`uncertain.${decision.why}`)) };
    default:
      return decision.to === 'send' && decision.isAnew ? { kind: 'renewed' } : undefined;
  }
}

/** Asks the ledger whether the job may go out, and looks at the destination first if it says so. */
async function consultLedger(engine: Engine, attempt: Attempt, now: number): Promise<Ending | undefined> {
  const {
    progress,
    definition: { policy },
  } = attempt;
  const decision = decide({ progress }, policy, now);
  if (decision.to !== 'look') return endingFor(decision);
  try {
    const read = await look(engine, attempt, now);
    const [entry] = read.records > 0 ? await engine.store.ledgerById([attempt.id]) : [];
    const ending = endingFor(decide({ progress, read, hasSteps: entry?.hasSteps }, policy, now));
    // The look has used up the claim's place under the rate limit.
    if (!ending) await takeTurn(engine, attempt.definition.destination, attempt.signal);
    return ending?.kind === 'found' ? { kind: 'found', result: read.record } : ending;
  } catch (error) {
    const failure = error instanceof OutcomeError ? error.outcome : undefined;
    const retryAfterMs = failure?.kind === 'unavailable' && failure.status === 429 ? failure.retryAfterMs : undefined;
    return { kind: 'lookup-failed', ...because(say('reason.findFailed', { reason: textOf(error) })), retryAfterMs };
  }
}

function unmetLink(
  { state, flow, key }: ReadLink,
  { waitsUntil = Infinity }: Progress,
  now: number,
): Ending | undefined {
  if (state === 'done') return undefined;
  const why = state === 'absent' && now >= waitsUntil ? 'neverCame' : state;
  const isOver = why === 'neverCame' || why === 'discarded' || why === 'filtered';
  return isOver
    ? { kind: 'unmet', ...because(say(`link.${why}`, { flow, key })) }
    : { kind: 'early', link: { flow, key } };
}

/** Makes sure that the jobs it runs after are done, and fetches their results. */
async function followLinks(engine: Engine, attempt: Attempt, now: number): Promise<Ending | undefined> {
  const flow = attempt.definition;
  const after: Record<string, unknown> = {};
  try {
    const links = await readLinks(engine, flow, new EventScope(attempt.body, attempt.headers), attempt.key);
    const unmet = links.flatMap((link) => unmetLink(link, attempt.progress, now) ?? []);
    if (unmet.length > 0) return unmet.find(({ kind }) => kind === 'unmet') ?? unmet[0];
    const isCode = flow.transform?.code !== undefined || flow.destination.isHandler;
    for (const link of links.filter((each) => isCode || readsResult(flow, each))) {
      const result = await resultOf(engine, flow, link, (find) => readFor(engine, attempt, find));
      after[link.flow] = result;
      if (result !== undefined) continue;
      const about = { flow: link.flow, key: link.key };
      // Its write may not show there yet.
      if (link.earlier.destination.finder) return { kind: 'lookup-failed', ...because(say('link.notFound', about)) };
      if (readsResult(flow, link)) return { kind: 'unmet', ...because(say('link.noResult', about)) };
    }
  } catch (error) {
    const isData = error instanceof RefloatError && ['expression_failed', 'unreadable_body'].includes(error.code);
    return { kind: isData ? 'unreadable' : 'lookup-failed', ...because(textOf(error)) };
  }
  attempt.after = after;
  return undefined;
}

/** Applies the flow's transform. A look-up that is down is the surroundings' fault; anything else is the data's. */
export async function transform(engine: Engine, attempt: Attempt): Promise<Ending | undefined> {
  const flow = attempt.definition;
  const undo = attempt.progress.isBack && !isWithdrawal(attempt.headers) ? flow.whenGone?.undo : undefined;
  if (!flow.transform && !undo && !(flow.whenGone && isWithdrawal(attempt.headers))) return undefined;
  const event = new EventScope(attempt.body, attempt.headers);
  const scope = attempt.after ? event.with({ after: attempt.after }) : event;
  try {
    // An expression has a limit of its own, so only what can wait on the outside needs a call with a timeout.
    const mayWait = flow.lookups !== undefined || flow.transform?.code !== undefined;
    const build = (call: JobCall) => outgoingPayload(engine, flow, scope, call);
    const payload = await (mayWait ? readFor(engine, attempt, build) : build(attempt));
    attempt.replaceBody(stringifyJson(undo ? undo(payload) : payload));
    return undefined;
  } catch (error) {
    const isData =
      (!flow.lookups && !(error instanceof TimeoutError) && !attempt.reason) ||
      (error instanceof RefloatError && ['expression_failed', 'unreadable_body'].includes(error.code));
    return { kind: isData ? 'unreadable' : 'unavailable', ...because(textOf(error)) };
  }
}

/** A destination may keep a refusal under its header, so other content goes under another. */
function renewIfChanged({ progress: { refused, doubt }, body }: Attempt): Ending | undefined {
  return refused !== undefined && !doubt && refused !== digestOf(body) ? { kind: 'renewed' } : undefined;
}

function skipIfUnchanged(attempt: Attempt): Ending | undefined {
  const { destination } = attempt.definition;
  if (!destination.policy.skipsUnchanged) return undefined;
  attempt.digest = digestOf(`${destination.fingerprint}${digestOf(attempt.body)}`);
  const isUnchanged = attempt.digest === attempt.claim.delivered && !attempt.progress.replayed && !attempt.inDoubt;
  return isUnchanged ? { kind: 'unchanged' } : undefined;
}

export function needsPreparing({ claim, definition: { transform, whenGone, policy, after } }: Attempt): boolean {
  const { skipsUnchanged, findsFirst = false } = policy.destination;
  return (
    claim.progress !== null ||
    (transform ?? whenGone) !== undefined ||
    after !== undefined ||
    skipsUnchanged ||
    findsFirst
  );
}

/** Everything before the send. Returns an ending if there is to be none. `now` is by the store's clock. */
export async function prepare(engine: Engine, attempt: Attempt, now: number): Promise<Ending | undefined> {
  const hasHistory = attempt.claim.progress !== null || attempt.definition.policy.destination.findsFirst;
  return (
    (attempt.definition.after && (await followLinks(engine, attempt, now))) ??
    (hasHistory ? await consultLedger(engine, attempt, now) : undefined) ??
    (await transform(engine, attempt)) ??
    renewIfChanged(attempt) ??
    skipIfUnchanged(attempt)
  );
}
