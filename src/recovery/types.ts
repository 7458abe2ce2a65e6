import type { Finding } from '../core/finding.ts';
import type { Window } from '../core/ports/reader.ts';
import type { Language, Text } from '../core/sentences/index.ts';
import type { Chore } from '../engine/model.ts';
import type { Resync, ResyncOptions, Sweep } from './in-step/types.ts';
import type { AsSeen, Incident, Proposal, RecoverOptions, ReportOptions } from './incident/types.ts';
import type { Losses } from './losses.ts';
import type { Difference, DifferenceKind, ReconcileOptions, Run } from './reconcile/types.ts';
import type { Paged, Paging } from './records.ts';
import type {
  Agreed,
  Editing,
  Letter,
  LetterFilter,
  LetterGroups,
  Replay,
  ReplayOptions,
  ReplayPlan,
} from './replay/types.ts';
import type { Signature } from './signature.ts';

// Every result is plain JSON, and every time is Unix milliseconds.

export type * from './in-step/types.ts';
export * from './incident/types.ts';
export type { Gap, Losses, SourceLosses } from './losses.ts';
export * from './reconcile/types.ts';
export type { Paged, Paging } from './records.ts';
export type * from './replay/types.ts';
export type { Signature } from './signature.ts';

/** Dead letters, replay, reconciling, losses and incidents. */
export interface Recovery {
  letters(query: LetterFilter & Paging): Promise<Paged<Letter>>;
  countLetters(filter: LetterFilter): Promise<number>;
  groupLetters(filter: LetterFilter): Promise<LetterGroups>;
  /** The whole file in pieces, payloads included. */
  exportLetters(
    filter: LetterFilter,
    format: 'csv' | 'jsonl',
    options?: { concealSecrets?: boolean },
  ): AsyncIterable<string>;
  /** `body` is JSON text. The original is kept. */
  editLetter(id: number, body: string, by: Editing): Promise<void>;
  /** Their effect exists, so they are done. Gives how many were open. */
  resolveLetters(filter: LetterFilter, by: Agreed & { who: string; reason?: string | undefined }): Promise<number>;
  discardLetters(filter: LetterFilter, by: Agreed & Signature): Promise<number>;

  planReplay(filter: LetterFilter): Promise<ReplayPlan>;
  /** Resolves when it has finished or stopped. Calling it again carries on. */
  replay(filter: LetterFilter, options: ReplayOptions): Promise<Replay>;
  /** The flow's running or latest replay, from any process. */
  lastReplay(flow: string): Promise<Replay | null>;

  /** A read that fails gives an incomplete run, not an error. With no window it compares everything. */
  reconcile(flow: string, options: ReconcileOptions): Promise<Run>;
  /** Newest first. */
  runs(flow: string, paging?: Paging): Promise<Paged<Run>>;
  run(id: string): Promise<Run>;
  differences(
    run: string,
    query?: { kind?: DifferenceKind | undefined; cursor?: string | undefined },
  ): Promise<Paged<Difference>>;
  /** As CSV, in pieces. */
  exportDifferences(run: string): AsyncIterable<string>;
  /** Accepts a run's differences, chosen by kind, keys or both, for later runs too. Gives how many. */
  explain(
    run: string,
    which: { kind?: DifferenceKind | undefined; keys?: string[] | undefined },
    by: Signature,
  ): Promise<number>;

  /** Queues every record of a `latest` flow's source behind live changes, unchanged or not. */
  resync(flow: string, options?: ResyncOptions): Promise<Resync>;
  /** Reads the source again, and withdraws what it no longer lists, if that is no more than a person agreed to. */
  withdraw(flow: string, options: { atMost: number; signal?: AbortSignal | undefined }): Promise<Sweep>;

  /** The last 7 days unless told otherwise. */
  losses(window?: Window): Promise<Losses>;

  /** Asks senders whether their webhooks are still on. Where one does not answer in 3 s, its last answer stands. */
  askSenders(): Promise<void>;

  /** The flow's half-page plan, as Markdown. Like a report, it is in the config's `language` unless told otherwise. */
  runbook(flow: string, language?: Language): string;
  propose(flow: string, signal?: AbortSignal): Promise<Proposal>;
  /** Opens an incident or carries on the open one. Resolves when it is closed or needs a person. */
  recover(flow: string, options: RecoverOptions): Promise<Incident>;
  abandon(flow: string, by: Signature & AsSeen): Promise<Incident>;
  /** Stops the flow's replay or recovery, in whichever process it runs. Resolves once nothing more will be sent. */
  stop(flow: string, by: { who: string }): Promise<void>;
  /** Newest first, of one flow or of all. */
  incidents(query?: Paging & { flow?: string | undefined; open?: boolean | undefined }): Promise<Paged<Incident>>;
  incident(id: string): Promise<Incident>;
  report(
    incident: string,
    format: ReportOptions['format'],
    language?: Language,
    theme?: ReportOptions['theme'],
  ): Promise<string>;
  /** Whether some process is replaying or recovering the flow now. */
  isBusy(flow: string): Promise<boolean>;

  /** @internal */
  chores: Chore[];
  /** @internal For the doctor. */
  findings: () => Promise<Finding[]>;
  /** @internal For the doctor: what reconciling has shown of these flows. */
  confirmation: (flows: string[]) => Promise<Text | undefined>;
  /** @internal For `check`. */
  advice: () => Finding[];
}
