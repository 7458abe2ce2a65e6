import { SECOND } from '../../src/core/units.ts';
import type { Difference, Incident, JobSummary, Run, Verdict } from '../../src/index.ts';
import { passesFilter } from './config.ts';
import { TIMEOUT_MS, type Witness } from './destination.ts';
import { Facts } from './facts.ts';
import { type Settings, flowsOf } from './settings.ts';
import type { Body, Item } from './shop.ts';
import { type World, destinationOf } from './world.ts';

/** Holds what Refloat does and says against what is at the destination. */
export class Judge {
  readonly #world: World;
  readonly #facts = new Map<string, Facts>();
  /** A claim that was made before the config or the store was replaced cannot be checked against today's. */
  #replacedAt = -Infinity;

  constructor(world: World) {
    this.#world = world;
  }

  get #settings(): Settings {
    return this.#world.server.settings;
  }

  of(name: string): Facts {
    return this.#facts.getOrInsertComputed(name, () => new Facts());
  }

  itemOf(flow: string, key: unknown): Item | undefined {
    const outline = flowsOf(this.#settings).find(({ name }) => name === flow);
    return outline && this.#world.shop.itemOf(outline.kind, key);
  }

  /** Judgement 1: no effect is repeated, and none is undone by an older one. */
  witness(destination: Settings['to']): Witness {
    const { story, time } = this.#world;
    const repeat = (name: string, what: string) => {
      const facts = this.of(name);
      if (!facts.wasHidden && facts.risks-- <= 0) story.fail(1, what, name);
    };
    return {
      creating: (name, beside) => beside > 0 && repeat(name, 'it was stored a second time'),
      emailing: (name) => this.of(name).emails++ > 0 && repeat(name, 'its email was sent a second time'),
      overwriting: (name, held, version) => {
        const isGuarded = this.#settings.mode === 'latest' && this.#settings.business.startsWith('stock');
        if (isGuarded && version < held) repeat(name, `version ${version} landed on version ${held}`);
      },
      changed: (name, visibleAt) => {
        const facts = this.of(name);
        facts.changedAt = Math.max(facts.changedAt, visibleAt);
      },
      confirmed: (name) => {
        if (destination === this.#settings.to) this.of(name).confirmedAt ??= time.now();
      },
      hid: (name, ageMs) => {
        const { readLagSeconds } = this.#settings;
        if (ageMs >= (readLagSeconds ? readLagSeconds * SECOND : TIMEOUT_MS)) this.of(name).wasHidden = true;
      },
    };
  }

  accepted(item: Item, body: Body): void {
    const facts = this.of(item.name);
    const isNews = body.version > (facts.accepted?.version ?? 0) && passesFilter(this.#settings, body);
    if (isNews) facts.accepted = { version: body.version, at: this.#world.time.now() };
  }

  missed(item: Item, body: Body): void {
    const now = this.#world.time.now();
    if (item.updatedAt === now && body.version === 1 && passesFilter(this.#settings, body))
      this.of(item.name).missedAt = now;
  }

  configChanged(change: Partial<Settings>): void {
    this.#replacedAt = this.#world.time.now();
    for (const facts of this.#facts.values()) {
      if (change.reads ?? change.amount ?? change.filter ?? change.to) facts.reportedAt = undefined;
      if (change.to ?? change.mode) facts.accepted = undefined;
      if (change.to) facts.confirmedAt = undefined;
    }
  }

  restored(backupAt: number): void {
    this.#replacedAt = this.#world.time.now();
    for (const facts of this.#facts.values()) facts.forgetSince(backupAt);
    for (const name of destinationOf(this.#world).underWay) this.of(name).isForgotten = true;
  }

  /** Lifting a restore's hold without recovering is a person's word that what the store has forgotten may be sent. */
  skippedRecovery(): void {
    for (const facts of this.#facts.values()) if (facts.isForgotten) facts.risks = Infinity;
  }

  /** How the destination differs from the shop, in what the config compares. Undefined where it is right. */
  faultOf(item: Item): string | undefined {
    const held = destinationOf(this.#world).held(item.name);
    const { confirmedAt, isWaived } = this.of(item.name);
    const passes = passesFilter(this.#settings, item.body);
    if (isWaived || (!passes && confirmedAt === undefined)) return undefined;
    if (held.length !== 1) return `the destination has ${held.length} of it`;
    const differs = passes && this.#settings.amount !== 'none' && held[0]?.total !== item.body.total;
    return differs ? `its total is ${held[0]?.total} at the destination and ${item.body.total} at the shop` : undefined;
  }

  /** Judgement 2: a run reports whatever was wrong in its window all the while that it ran. */
  run(run: Run, differences: Difference[]): void {
    const listed = new Set(differences.map(({ key }) => this.itemOf(run.flow, key)));
    const wrong = this.#wrongDuring(run);
    if (!run.isDryRun) for (const item of wrong) if (listed.has(item)) this.of(item.name).reportedAt = run.startedAt;
    const unlisted = wrong.filter((item) => !listed.has(item));
    if (unlisted.length > run.counts.inFlight) this.#refute(unlisted, `the run by ${run.who} reports no difference`);
  }

  /** Judgement 2: an incident closes only if nothing is wrong in its window. */
  closed({ after }: Incident): void {
    const wrong = after ? this.#wrongDuring(after) : [];
    if (wrong.length > (after?.counts.inFlight ?? 0)) this.#refute(wrong, 'the incident is closed');
  }

  /** Judgement 2: a job that is done has had its effect. */
  delivered({ flow, key, id }: JobSummary): void {
    const { story } = this.#world;
    const item = this.itemOf(flow, key);
    if (!item || this.#everHeld(item) === 0)
      return story.fail(2, `job ${id} is done, but the destination never had ${key}`, item?.name);
    const { emails, isForgotten, isWaived } = this.of(item.name);
    if (this.#settings.business === 'invoices with emails' && emails === 0 && !isForgotten && !isWaived)
      story.fail(2, `job ${id} is done, but its email was never sent`, item.name);
  }

  /** Judgement 2: the verdict's answers agree, and what is not green names its flows and a next step. */
  verdict({ level, wrong, lost, next, findings }: Verdict): void {
    const { story } = this.#world;
    const answers = [level, wrong.level, next.level];
    const isGreen = findings.length === 0;
    if (answers.some((each) => (each === 'green') !== isGreen) || (isGreen && lost.level !== 'green'))
      story.fail(2, `the verdict is ${[...answers, lost.level].join(', ')}, with ${findings.length} findings`);
    const vague = findings.find(({ flows, advice }) => !flows?.length || !advice);
    if (vague) story.fail(2, `${vague.code} names no flow or no next step`);
  }

  /** Judgement 2: with no finding and no work left, nothing that Refloat has seen is wrong, and nothing is lost. */
  nothingWrong(since: number): void {
    const { shop, story } = this.#world;
    if (this.#replacedAt >= since) return;
    for (const item of shop.items) {
      const { reportedAt, changedAt, accepted, isWaived } = this.of(item.name);
      const isAsReported = reportedAt !== undefined && Math.max(changedAt, item.updatedAt) < reportedAt;
      if (isAsReported && reportedAt < since) this.#refute([item], 'the doctor finds nothing wrong');
      const { missedAt = -Infinity } = this.of(item.name);
      const isUnchanged = missedAt > this.#replacedAt && missedAt < since && item.updatedAt === missedAt;
      if (isUnchanged && !isWaived && this.#everHeld(item) === 0)
        story.fail(
          2,
          'the doctor finds nothing wrong, but it came while Refloat was down and was never delivered',
          item.name,
        );
      if (!accepted || accepted.at >= since || isWaived) continue;
      const needed = this.#settings.mode === 'latest' ? accepted.version : 1;
      if (this.#everHeld(item) < needed)
        story.fail(2, `the doctor finds nothing wrong, but its webhook was accepted and never delivered`, item.name);
    }
  }

  /** Judgement 2, at the end: Refloat has compared everything, and is green. */
  allIsWell(): void {
    const { shop } = this.#world;
    const isKnowable = (item: Item) => this.#settings.reads !== 'neither' || this.#everHeld(item) === 0;
    this.#refute(shop.items.filter(isKnowable), 'Refloat has compared everything and is green');
  }

  /** The newest version that was ever delivered, to this destination or the one before it. 0 is none. */
  #everHeld({ name }: Item): number {
    return Math.max(...Object.values(this.#world.destinations).map(({ everHeld }) => everHeld.get(name) ?? 0));
  }

  #wrongDuring({ flow, complete, verified, window, startedAt }: Run): Item[] {
    const { mode, listedBy } = this.#settings;
    const kind = flowsOf(this.#settings).find(({ name }) => name === flow)?.kind;
    if (!kind || !complete || !verified || startedAt <= this.#replacedAt) return [];
    const isUntouched = (item: Item) => Math.max(item.updatedAt, this.of(item.name).changedAt) < startedAt;
    return this.#world.shop
      .within(kind, listedBy, mode === 'latest' ? {} : window)
      .filter((item) => isUntouched(item) && this.faultOf(item));
  }

  #refute(items: Item[], claim: string): void {
    const item = items.find((each) => this.faultOf(each));
    if (item) this.#world.story.fail(2, `${claim}, but ${this.faultOf(item)}`, item.name);
  }
}
