import { type Finding, LOSSES, SEVERITIES, type Severity } from '../core/finding.ts';
import { paragraph, say, type Text } from '../core/sentences/index.ts';
import type { Acknowledgement } from '../engine/acknowledgements.ts';

/** `unknown`: the figures that an answer needs could not be read. That is never green. */
export type Level = Severity | 'green' | 'unknown';

export interface Answer {
  level: Level;
  text: Text;
  detail: Text;
  /** The place in `findings` of the one that it speaks of. */
  finding: number | null;
}

/** How things stand. The command line, the API, alerts and the console only show it. */
export interface Verdict {
  /** The config's `name`. */
  name: string | null;
  at: number;
  /** That of the worst finding. */
  level: Severity | 'green';
  /** Is anything wrong? Was anything lost? What do I do now? */
  wrong: Answer;
  lost: Answer;
  next: Answer;
  /** Worst first. */
  findings: Finding[];
  /** Findings that would still stand if a person had not acknowledged them. */
  acknowledged: Acknowledgement[];
}

export interface Evidence extends Pick<Verdict, 'name' | 'at' | 'findings' | 'acknowledged'> {
  /** Jobs and open dead letters in the store. */
  unfinished: number;
  /** What reconciling has shown, where there is anything to reconcile. */
  confirmation: Text | undefined;
}

/** While one of these stands, other findings may be missing. */
const BLINDING = ['store-down', 'check-failed'];

const touched = ({ flows = [] }: Finding) => flows.length > 0 && say('verdict.touches', { flows });

function whatIsWrong({ findings }: Evidence): Answer {
  const [worst] = findings;
  if (!worst) return { level: 'green', text: say('verdict.nothingWrong'), detail: '', finding: null };
  const flows = [...new Set(findings.flatMap((finding) => finding.flows ?? []))];
  return {
    level: worst.severity,
    text: say('verdict.needAttention', { count: findings.length }),
    detail: flows.length > 0 ? say('verdict.touches', { flows }) : '',
    finding: 0,
  };
}

function whatWasLost({ findings, acknowledged, unfinished, confirmation }: Evidence): Answer {
  for (const loss of LOSSES) {
    const at = findings.findIndex((finding) => finding.loss === loss);
    const finding = findings[at];
    if (!finding) continue;
    const level = loss === 'findable' ? 'warning' : 'critical';
    return { level, text: say(`verdict.${loss}`), detail: paragraph(finding.evidence, touched(finding)), finding: at };
  }
  if (findings.some(({ code }) => BLINDING.includes(code)))
    return { level: 'unknown', text: say('verdict.cannotTell'), detail: '', finding: null };
  const known = acknowledged.find(({ loss }) => loss !== undefined);
  return {
    level: 'green',
    text: say(known ? 'verdict.noNewLoss' : 'verdict.noLoss'),
    detail: paragraph(
      known && say('verdict.lossAcknowledged', { who: known.who }),
      unfinished > 0 && say('verdict.safeOnDisk', { jobs: unfinished }),
      confirmation,
    ),
    finding: null,
  };
}

function whatToDo({ findings }: Evidence): Answer {
  const [worst] = findings;
  if (!worst) return { level: 'green', text: say('verdict.nothingToDo'), detail: '', finding: null };
  // A recovery deals with the flow's letters, gaps and differences, and nothing else can while it holds the flow.
  const at = worst.severity === 'critical' ? -1 : findings.findIndex(({ code }) => code === 'incident-open');
  const { flow, advice } = findings[at] ?? worst;
  const text = at < 0 ? say('verdict.startWithFirst') : say('verdict.finishRecovering', { flow: flow ?? '' });
  return { level: worst.severity, text, detail: advice, finding: Math.max(0, at) };
}

export function verdictOf(given: Evidence): Verdict {
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const findings = given.findings.toSorted((a, b) => rank(a) - rank(b));
  const evidence = { ...given, findings };
  return {
    name: given.name,
    at: given.at,
    level: findings[0]?.severity ?? 'green',
    wrong: whatIsWrong(evidence),
    lost: whatWasLost(evidence),
    next: whatToDo(evidence),
    findings,
    acknowledged: given.acknowledged,
  };
}

/** The verdict where nothing could be examined, with the finding that says why. */
export function verdictWithout(finding: Finding, name: string | null, at: number): Verdict {
  return verdictOf({ name, at, findings: [finding], acknowledged: [], unfinished: 0, confirmation: undefined });
}
