import { parseJson } from '../../core/json.ts';
import { followsRestore } from '../../core/ledger.ts';
import { inPages } from '../../core/pages.ts';
import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { isWithdrawal } from '../../core/withdrawal.ts';
import { wholeKeyOf } from '../../engine/ledger/find.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { Joined, KeyJoin } from '../../io/join/index.ts';
import type { LedgerEntry, Presence } from '../../store/ops/ledger.ts';
import { isShortened } from '../../core/key.ts';
import { canBeRead } from '../settings.ts';
import { isUnfinished, ledgerOf } from '../stored-jobs.ts';
import { isFailure } from './comparer.ts';
import { agrees } from './expected.ts';
import type { Filing } from './filing.ts';
import { listingStart, packOwn, packRecords } from './listing.ts';
import { type Wanted, countsFrom, lookFor } from './look.ts';
import { notePresent } from './presences.ts';
import { DROPPED, type Reading } from './reading.ts';
import { Strays } from './strays.ts';
import type { Difference, Run } from './types.ts';

const BATCH = 1000;

/** A key on which the two ends did not agree at first sight. */
interface Suspect {
  group: Joined;
  entry: LedgerEntry | undefined;
}

interface Circumstances {
  /** When the destination's listing began. */
  listedAt: number;
  /** Nothing is being delivered, so waiting jobs can be looked for at leisure. */
  isHeld: boolean;
  save(differences: Difference[]): Promise<void>;
}

const keysOf = (groups: Joined[]) => groups.map(({ key }) => key);

function payloadIn(sent: string | undefined): unknown {
  try {
    return sent === undefined ? undefined : parseJson(sent);
  } catch {
    // It was too long to be kept whole.
    return undefined;
  }
}

/** Puts each key in its class. A key on which both ends agree is only noted as present; any other is looked into. */
export class Classifier {
  readonly #reading: Reading;
  readonly #circumstances: Circumstances;
  readonly toFile = new Map<string, Filing>();
  inFlight: Run['inFlight'] = null;
  readonly keysInFlight: string[] = [];
  readonly #suspects: Joined[] = [];
  readonly #undecided: Joined[] = [];
  readonly #present: Presence[] = [];
  /** They need the `list` again, which is read once for them all. */
  readonly #toListAgain: Suspect[] = [];

  constructor(reading: Reading, circumstances: Circumstances) {
    this.#reading = reading;
    this.#circumstances = circumstances;
  }

  async classify(join: KeyJoin): Promise<void> {
    const reading = this.#reading;
    const strays = new Strays(reading);
    try {
      for await (const page of join.groups()) {
        reading.signal?.throwIfAborted();
        await packOwn(reading, page);
        for (const group of page) this.#sort(group, strays);
        if (this.#suspects.length + this.#undecided.length >= BATCH) await this.#examine();
        await this.#save(BATCH);
      }
      await this.#examine();
      await this.#lookAgain(this.#toListAgain);
      await strays.findUnexpected(() => this.#save(BATCH));
      await this.#save();
    } finally {
      strays.close();
    }
  }

  async #save(atLeast = 0): Promise<void> {
    const { comparer, dryRun, who } = this.#reading;
    const present = this.#present.length < atLeast ? [] : this.#present.splice(0);
    for (const page of inPages(dryRun ? [] : present, BATCH))
      for (const key of await notePresent(this.#reading, page, who)) this.#refresh(key);
    await this.#circumstances.save(comparer.take(atLeast));
  }

  /** Then the source's versions are stored again, or the repeat of an old one would pass for news. */
  get #mayHaveForgottenVersions(): boolean {
    const { flow, startedAt } = this.#reading;
    return flow.version !== undefined && this.#circumstances.isHeld && followsRestore(flow.policy, startedAt);
  }

  /** A state in doubt may be from a backup, and must not go out over a newer one. */
  #refresh(key: string): void {
    if (this.#reading.flow.policy.mode === 'latest' && !this.toFile.has(key)) this.toFile.set(key, 'newer');
  }

  #notePresent({ key, right }: Joined, more: Pick<Presence, 'agrees' | 'isStray'>): void {
    if (right.length > 0)
      this.#present.push({ key, records: right.length, beganAt: this.#circumstances.listedAt, ...more });
  }

  #sort(group: Joined, strays: Strays): void {
    const { comparer } = this.#reading;
    const { key, left, right } = group;
    const passing = left.some((value) => value.startsWith(DROPPED))
      ? left.filter((value) => !value.startsWith(DROPPED))
      : left;
    if (passing.length > 0) {
      group.left = passing;
      if (this.#mayHaveForgottenVersions) this.#refresh(key);
      if (!this.#isWithdrawn(key)) comparer.addAmounts('left', key, passing.length > 1 ? passing.slice(-1) : passing);
      const listedAs = [...(this.#reading.listedAs.get(key) ?? [])];
      if (listedAs.length > 1) this.#editedOntoAnother(group, listedAs);
      else if (!this.#settle(group)) this.#suspects.push(group);
      return;
    }
    this.#notePresent(group, { isStray: true });
    if (left.length === 0) {
      if (right.length > 0) strays.add(group);
    } else if (right.length > 1) {
      // It may have passed the filter when it was sent, by a store that has since been lost.
      comparer.differ('duplicated', group, say('difference.copies', { records: right.length }));
      comparer.addAmounts('right', key, right);
    } else if (right.length === 0 && left.at(-1) !== DROPPED) this.#undecided.push(group);
    else comparer.counts.filtered++;
  }

  /** One record at the destination cannot stand for two at the source. */
  #editedOntoAnother(group: Joined, listedAs: string[]): void {
    const { comparer } = this.#reading;
    comparer.addAmounts('left', group.key, group.left.slice(0, -1));
    comparer.addAmounts('right', group.key, group.right);
    const others = listedAs.filter((key) => key !== group.key);
    comparer.differ('mismatched', group, say('difference.editedOntoAnother', { others, key: group.key }));
  }

  #isWithdrawn(key: string): boolean {
    const { flow, taken } = this.#reading;
    return flow.whenGone !== undefined && isWithdrawal(taken.get(key)?.scope.headers ?? {});
  }

  /** False if the destination has no record for the key, or one that differs. */
  #settle(group: Joined): boolean {
    const { key, right } = group;
    const { comparer, settings } = this.#reading;
    if (right.length > 1) comparer.differ('duplicated', group, say('difference.copies', { records: right.length }));
    else if (right.length === 1 && comparer.differingFields(group).length === 0) comparer.counts.matched++;
    else return false;
    if (!this.#isWithdrawn(key)) comparer.addAmounts('right', key, right);
    this.#notePresent(group, { agrees: right.length === 1 && settings.fields.length > 0 ? true : undefined });
    return true;
  }

  /** Whether sending the job changes a record that is there, and not only makes one. */
  #changesRecord({ cause }: LedgerEntry): boolean {
    return this.#reading.flow.policy.destination.idempotency === 'upsert' || cause === 'mismatched';
  }

  #isOnItsWay({ group, entry }: Suspect): boolean {
    const { flow, startedAt } = this.#reading;
    if (!entry || (group.right.length > 0 && !this.#changesRecord(entry))) return false;
    return isUnfinished(entry) || (canBeRead(flow) && entry.at >= startedAt && entry.attempts > 0 && !entry.isFiled);
  }

  /** Counts a key that Refloat's own record accounts for. False if it does not. */
  #account(suspect: Suspect): boolean {
    const { flow, comparer } = this.#reading;
    const { group, entry } = suspect;
    if (!entry) return false;
    if (entry.kept === 'erased' || entry.letter === 'discarded') comparer.counts.discarded++;
    else if (entry.state === 'done' && !canBeRead(flow)) comparer.counts.matched++;
    else if (this.#isOnItsWay(suspect)) {
      comparer.counts.inFlight++;
      this.keysInFlight.push(group.key);
      if (entry.doubt) this.#refresh(group.key);
      const { from = Infinity, to = 0 } = this.inFlight ?? {};
      this.inFlight = { from: Math.min(from, entry.receivedAt), to: Math.max(to, entry.receivedAt) };
    } else return false;
    comparer.addAmounts('right', group.key, group.right);
    return true;
  }

  async #withEntries(groups: Joined[]): Promise<Suspect[]> {
    const entries = await ledgerOf(this.#reading, keysOf(groups));
    return groups.map((group) => ({ group, entry: entries.get(group.key) }));
  }

  /** How far back its record may lie. A key that was resolved or only seen has an effect of any age. */
  #since({ entry }: Suspect): number {
    if (entry?.state !== 'done' && !entry?.progress.redoBefore && !entry?.progress.hasUnknownSteps) return Infinity;
    const isOfAnyAge = entry.letter === 'resolved' || entry.remembered !== undefined || entry.cause === 'mismatched';
    return isOfAnyAge ? -Infinity : entry.receivedAt;
  }

  #needsAnotherRead(suspect: Suspect): boolean {
    const { flow, window } = this.#reading;
    const { finder, reader } = flow.destination;
    const { group, entry } = suspect;
    const wasTooSoon = canBeRead(flow) && this.#circumstances.listedAt < countsFrom(flow, entry);
    if (group.right.length > 0) return wasTooSoon && entry !== undefined && this.#changesRecord(entry);
    if (reader && this.#isWithdrawn(group.key)) return false;
    // An old record that was edited in the window has its effect before it.
    const mayBeOlder = reader?.windowed === true && this.#since(suspect) < (window.from ?? -Infinity);
    return finder !== undefined || wasTooSoon || mayBeOlder;
  }

  async #examine(): Promise<void> {
    const { flow, comparer } = this.#reading;
    const { finder, reader } = flow.destination;
    for (const { group, entry } of await this.#withEntries(this.#undecided.splice(0))) {
      const fields = group.left.at(-1)?.slice(DROPPED.length) ?? '';
      if (entry) comparer.counts.filtered++;
      else this.#differ('undecided', group, say('difference.emptyField', { fields }));
    }

    // Someone may have entered a waiting job by hand, and with no `list` only `find` can show that.
    const isWorthALook = ({ entry }: Suspect) =>
      finder && !reader && this.#circumstances.isHeld && entry?.state === 'waiting';
    const suspects = (await this.#withEntries(this.#suspects.splice(0))).filter(
      (each) => isWorthALook(each) || !this.#account(each),
    );
    const { again = [], settled = [] } = Object.groupBy(suspects, (each) =>
      this.#needsAnotherRead(each) ? 'again' : 'settled',
    );
    await this.#condemn(settled);
    if (finder) await this.#lookAgain(again);
    else this.#toListAgain.push(...again);
    this.#reading.onProgress?.({ stage: 'comparing', records: Object.values(comparer.counts).reduce((a, b) => a + b) });
  }

  async #wanted({ group, entry }: Suspect): Promise<Wanted> {
    const reading = this.#reading;
    const { engine, flow, wholeKeys } = reading;
    const { key, left } = group;
    const stored = entry && isShortened(key) ? (await eventsOfJobs(engine, [entry])).get(key) : undefined;
    const isChange = entry !== undefined && this.#changesRecord(entry);
    return {
      key,
      wholeKey: wholeKeys.get(key) ?? (await wholeKeyOf(flow, key, stored?.scope)),
      sentAs: entry?.progress.sentAs,
      countsFrom: entry && isUnfinished(entry) ? 0 : countsFrom(flow, entry),
      isUpToDate: isChange ? async (records) => (await agrees(reading, left, records)) !== false : undefined,
    };
  }

  async #lookAgain(suspects: Suspect[]): Promise<void> {
    if (suspects.length === 0) return;
    const reading = this.#reading;
    const { comparer, settings, scopes, signal } = reading;
    const earliest = suspects.reduce(
      (first, each) => Math.min(first, this.#since(each) - settings.marginMs),
      listingStart(reading) ?? -Infinity,
    );
    const wanted = await Promise.all(suspects.map((each) => this.#wanted(each)));
    const sightings = await lookFor(reading, wanted, {
      from: Number.isFinite(earliest) ? earliest : undefined,
      scopes,
      signal,
    });
    for (const page of inPages(suspects, BATCH)) {
      const open: Joined[] = [];
      for (const { group } of page) {
        const records = sightings.get(group.key)?.records ?? [];
        if (group.right.length === 0) comparer.read.destination += records.length;
        group.right = await packRecords(reading, records);
        if (!this.#settle(group)) open.push(group);
      }
      // Their jobs may have moved on meanwhile.
      await this.#condemn((await this.#withEntries(open)).filter((each) => !this.#account(each)));
    }
  }

  async #condemn(suspects: Suspect[]): Promise<void> {
    const { engine, flow } = this.#reading;
    const differing = suspects.flatMap(({ group, entry }) => (entry && group.right.length > 0 ? entry.id : []));
    const sent = new Map(flow.transform && differing.length > 0 ? await engine.store.lastSent(differing) : []);
    for (const { group, entry } of suspects) {
      if (group.right.length === 0 && this.#isWithdrawn(group.key)) await this.#nothingToWithdraw(entry);
      else if (group.right.length === 0) this.#missing(group, entry);
      else await this.#mismatched(group, entry, payloadIn(sent.get(entry?.id ?? 0)));
    }
  }

  async #nothingToWithdraw(entry: LedgerEntry | undefined): Promise<void> {
    const { engine, dryRun, who } = this.#reading;
    if (entry?.letter === 'pending' && !dryRun)
      await engine.store.closeLetters({
        ids: [entry.id],
        as: 'found',
        who,
        note: 'The destination has no such record.',
      });
  }

  async #mismatched(group: Joined, entry: LedgerEntry | undefined, sent: unknown): Promise<void> {
    const { flow, comparer } = this.#reading;
    comparer.addAmounts('right', group.key, group.right);
    await comparer.mismatch(group, sent);
    this.#notePresent(group, { agrees: false });
    const canBeMended = flow.policy.mode === 'latest' ? entry?.letter !== 'pending' : flow.policy.destination.canUpdate;
    if (canBeMended && !isFailure(group.left.at(-1))) this.toFile.set(group.key, 'mismatched');
  }

  #missing(group: Joined, entry: LedgerEntry | undefined): void {
    const { comparer } = this.#reading;
    if (!entry || entry.state === 'superseded') return this.#differ('missing', group, say('difference.neverArrived'));
    const job = entry.id;
    if (entry.letter === 'resolved' && !entry.progress.wasFound) {
      const explanation = { who: 'a person', reason: say('difference.resolvedAs', { job }), at: entry.at };
      comparer.differ('missing', group, say('difference.resolved', { job }), { explanation });
    } else if (entry.letter === 'pending') {
      comparer.differ(
        'missing',
        group,
        paragraph(
          say('difference.deadLetter', { job, reason: entry.reason ?? '' }),
          this.#reading.nowDropped.has(group.key) && say('difference.nowDropped'),
        ),
      );
    } else {
      const wasOnlySeen = entry.remembered !== undefined || entry.progress.wasFound;
      this.#differ('missing', group, wasOnlySeen ? say('difference.gone') : say('difference.notStored', { job }));
    }
  }

  #differ(kind: 'missing' | 'undecided', group: Joined, detail: Text): void {
    this.#reading.comparer.differ(kind, group, detail);
    this.toFile.set(group.key, kind);
  }
}
