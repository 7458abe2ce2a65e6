// What the library answers with: the inner types, with strings where those hold sentences.
import type * as finding from '../core/finding.ts';
import type { Worded } from '../core/sentences/index.ts';
import type * as doctor from '../doctor/index.ts';
import type * as jobs from '../engine/jobs.ts';
import type * as status from '../engine/status.ts';
import type * as flowReport from '../recovery/flow-report/index.ts';
import type * as story from '../recovery/story.ts';
import type * as recovery from '../recovery/types.ts';
import type * as search from '../store/ops/search.ts';
import type * as history from '../trial/history/types.ts';
import type * as trial from '../trial/types.ts';
import type * as summaries from '../store/ops/summaries.ts';
import type { InEnglish, Listening } from './english.ts';

export type * from '../recovery/types.ts';

export type Finding = Worded<finding.Finding>;
export type Verdict = Worded<doctor.Verdict>;
export type Acknowledgement = doctor.Acknowledgement;
export type Connection = Worded<doctor.Connection>;
export type TimeUse = Worded<doctor.TimeUse>;
export type Doctor = InEnglish<doctor.Doctor>;

export type Status = Worded<status.Status>;
export type FlowStatus = Worded<status.FlowStatus>;
export type JobView = Worded<jobs.JobView>;
export type Story = Worded<story.Story>;
export type FlowReport = Worded<flowReport.FlowReport>;
export type FlowReportOptions = Omit<flowReport.FlowReportOptions, 'who'> & { who?: string | undefined };
export type JobPage = Worded<search.JobPage>;
export type JobSummary = Worded<summaries.JobSummary>;

export type Trial = Worded<trial.Trial>;
export type HistoryTrial = Worded<history.HistoryTrial>;
export type TrialItem = Worded<trial.TrialItem>;

export type Recovery = InEnglish<recovery.Recovery>;
export type ReplayOptions = Listening<recovery.ReplayOptions>;
export type RecoverOptions = Listening<recovery.RecoverOptions>;
export type Letter = Worded<recovery.Letter>;
export type LetterGroups = Worded<recovery.LetterGroups>;
export type Replay = Worded<recovery.Replay>;
export type ReplayPlan = Worded<recovery.ReplayPlan>;
export type Stop = Worded<recovery.Stop>;
export type Run = Worded<recovery.Run>;
export type Comparison = Worded<recovery.Comparison>;
export type Explanation = Worded<recovery.Explanation>;
export type Difference = Worded<recovery.Difference>;
export type Incident = Worded<recovery.Incident>;
export type IncidentStep = Worded<recovery.IncidentStep>;
export type Proposal = Worded<recovery.Proposal>;
export type Losses = Worded<recovery.Losses>;
export type SourceLosses = Worded<recovery.SourceLosses>;
export type Gap = Worded<recovery.Gap>;
