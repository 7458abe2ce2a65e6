// Drafts of a flow's expressions, tried on real events. Nothing here changes the flow: that is for the config file.
import { RefloatError } from '../core/errors.ts';
import { jsonAt } from '../core/json.ts';
import { EventScope } from '../core/payload.ts';
import { say } from '../core/sentences/index.ts';
import { flowNamed } from '../engine/flows.ts';
import { asJsonHeaders, splitItems } from '../engine/intake/entries.ts';
import { eventKeyOf } from '../engine/intake/sender-events.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { Evaluator } from './draft/evaluator.ts';
import { type DraftMistake, withDraft } from './draft/index.ts';
import { unescaped, yamlOf } from './draft/yaml.ts';
import { type EventField, fieldsOf } from './fields.ts';
import { type HistoryOptions, tryHistory } from './history/index.ts';
import type { HistoryTrial } from './history/types.ts';
import { sourceNamed } from './inbox.ts';
import { samplePages, type Samples } from './samples.ts';
import { trySamples } from './try.ts';
import { type Draft, DRAFT_SETTINGS, type Trial } from './types.ts';

const SHOWN_ITEMS = 20;

export interface WorkbenchPorts {
  destinations: string[];
  /** A flow that is not in the config, with nothing but a key. */
  newFlow(name: string, source: string, to: string | undefined): Promise<Flow>;
  /** The `flows` of the config file, before its variables were filled in. */
  written: Record<string, Draft | undefined> | undefined;
}

/** A flow of the config, or one that is yet to be written for a source. */
export type TrialInput = { flow: string } | { source: string; to?: string | undefined };

/** Where a draft starts from. */
export interface Bench {
  flow: string;
  isNew: boolean;
  source: string | null;
  /** Those that a new flow can choose from. */
  destinations: string[];
  /** Empty where it is not set, or is a function. */
  settings: Record<keyof Draft, string>;
}

export interface DraftPreview {
  mistake: DraftMistake | null;
  trial: Trial | null;
  /** Those of the event, which `split` sees, and those that the other settings see. */
  eventFields: EventField[];
  fields: EventField[];
  yaml: string;
}

export class Workbench {
  readonly #engine: Engine;
  readonly #ports: WorkbenchPorts;
  readonly #evaluator = new Evaluator();

  constructor(engine: Engine, ports: WorkbenchPorts) {
    this.#engine = engine;
    this.#ports = ports;
    engine.onClose(() => this.#evaluator.close());
  }

  async open(subject: TrialInput): Promise<Bench> {
    const flow = await this.#flowOf(subject);
    const written = Object.entries(this.#writtenOf(flow)).map(([setting, text]) => [setting, unescaped(text)]);
    return {
      flow: flow.name,
      isNew: 'source' in subject,
      source: flow.source?.name ?? null,
      destinations: this.#ports.destinations,
      settings: Object.fromEntries(written) as Bench['settings'],
    };
  }

  async preview(subject: TrialInput, draft: Draft, samples: Samples, signal?: AbortSignal): Promise<DraftPreview> {
    const engine = this.#engine;
    const { redact } = engine.secrets;
    this.#evaluator.warmUp();
    const flow = await this.#flowOf(subject);
    const drafted = withDraft(flow, draft, { evaluator: this.#evaluator, redact, signal });
    const { value: [sample] = [] } = await samplePages(engine, flow, samples, signal).next();
    const eventFields = sample ? fieldsOf(sample.event.scope, redact) : [];
    // While one setting is half typed, the others still need the fields of an item.
    const splitting = withDraft(flow, { split: draft.split }, { evaluator: this.#evaluator, redact, signal });
    const item =
      sample && !sample.event.isItem && 'name' in splitting && (await firstItem(splitting, sample.event.scope));
    const fields = item ? fieldsOf(item, redact) : eventFields;
    if ('error' in drafted) return { mistake: drafted, trial: null, eventFields, fields, yaml: '' };
    const trial = await trySamples(engine, drafted, samples, { limit: SHOWN_ITEMS, signal });
    return { mistake: null, trial, eventFields, fields, yaml: this.#yamlOf(subject, flow, draft) };
  }

  /** The draft over the events that its source has kept. */
  async tryKept(subject: TrialInput, draft: Draft, signal?: AbortSignal): Promise<Trial> {
    const flow = await this.#drafted(subject, draft, signal);
    return trySamples(this.#engine, flow, { kept: true }, { limit: SHOWN_ITEMS, signal });
  }

  async tryHistory(name: string, draft: Draft, options: HistoryOptions): Promise<HistoryTrial> {
    return tryHistory(this.#engine, await this.#drafted({ flow: name }, draft, options.signal), options);
  }

  async #drafted(subject: TrialInput, draft: Draft, signal: AbortSignal | undefined): Promise<Flow> {
    const ports = { evaluator: this.#evaluator, redact: this.#engine.secrets.redact, signal };
    const drafted = withDraft(await this.#flowOf(subject), draft, ports);
    if ('error' in drafted) throw new RefloatError('invalid_expression', drafted.error);
    return drafted;
  }

  async #flowOf(subject: TrialInput): Promise<Flow> {
    if ('flow' in subject) return flowNamed(this.#engine, subject.flow);
    const { name: source } = sourceNamed(this.#engine, subject.source);
    const { to } = subject;
    if (to !== undefined && !this.#ports.destinations.includes(to))
      throw new RefloatError('not_found', say('draft.unknownDestination', { name: to }));
    const wanted = to === undefined ? source : `${source}-to-${to}`;
    let name = wanted;
    for (let number = 2; this.#engine.flows.has(name); number++) name = `${wanted}-${number}`;
    return this.#ports.newFlow(name, source, to);
  }

  #writtenOf(flow: Flow): Record<keyof Draft, string> {
    const textOf = (setting: keyof Draft) => {
      const rule = flow[setting];
      const written = this.#ports.written?.[flow.name]?.[setting];
      if (typeof rule !== 'function') return rule ?? '';
      if (rule.code !== undefined) return '';
      return typeof written === 'string' ? written.trim() : rule.text;
    };
    return Object.fromEntries(DRAFT_SETTINGS.map((setting) => [setting, textOf(setting)])) as Bench['settings'];
  }

  #yamlOf(subject: TrialInput, flow: Flow, draft: Draft): string {
    const written = this.#writtenOf(flow);
    if ('flow' in subject) return yamlOf(flow.name, draft, written);
    const fixed = { from: subject.source, to: subject.to ?? 'DESTINATION' };
    const needsKey = Boolean(draft.split) || !flow.source?.sender || !eventKeyOf(flow.source.sender);
    return yamlOf(flow.name, { ...draft, key: draft.key ?? (needsKey ? written.key : undefined) }, written, fixed);
  }
}

async function firstItem({ split }: Flow, scope: EventScope): Promise<EventScope | undefined> {
  const items = split ? await splitItems(split, scope).catch(() => []) : [];
  return items.length > 0 ? new EventScope(jsonAt(items, 0), asJsonHeaders(scope.headers)) : undefined;
}
