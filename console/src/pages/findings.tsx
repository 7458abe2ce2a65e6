import type { Severity } from '../../../src/core/finding.ts';
import type { Finding } from '../../../src/library/types.ts';
import { RELAY_PREFIX } from '../data.ts';
import { href, path } from '../router.ts';
import { Badge, Prose, type Tone } from '../ui/layout.tsx';
import { type Phrase, named, t } from '../words/index.ts';
import { FINDINGS } from '../words/names.ts';

export const SEVERITIES: Record<Severity, [Phrase, Tone]> = {
  critical: ['Urgent', 'bad'],
  warning: ['Warning', 'warning'],
  notice: ['Notice', 'plain'],
};

/** Their advice names the commands that do what the button does. */
const BUTTON_IS_ADVICE = new Set(['dead-letters', 'incident-open', 'reconcile-overdue', 'reconcile-differences']);

/** The page on which a finding is dealt with. */
export function placeOf({ code, flow }: Finding): [label: string, href: string] | undefined {
  if (code.startsWith('guard')) return [t('See the guard'), href('/guard')];
  if (!flow) return undefined;
  if (code.endsWith('dead-letters') || code === 'blocked-group')
    return [t('Review dead letters'), href(path`/dead/${flow}`)];
  if (code === 'conflicts') return [t('See the conflicts'), href(path`/dead/${flow}`, { state: 'conflict' })];
  if (flow.startsWith(RELAY_PREFIX)) return [t('See the relays'), href('/relays')];
  if (code.startsWith('hook')) return [t('Go to the recovery'), href(path`/recover/${flow}`)];
  if (code.startsWith('incident')) return [t('Continue the recovery'), href(path`/recover/${flow}`)];
  if (code.startsWith('reconcile')) return [t('See reconciliations'), href(path`/reconcile/${flow}`)];
  return [t('Open the flow'), href(path`/flows/${flow}`)];
}

export function FindingList({ findings }: { findings: Finding[] }) {
  return (
    <ul className="card rows">
      {findings.map((finding) => {
        const { code, flow, subject, severity, evidence, advice } = finding;
        const [severityName, tone] = SEVERITIES[severity];
        const place = placeOf(finding);
        return (
          <li key={`${code} ${flow} ${subject}`} className="spread finding">
            <div>
              <div className="cluster">
                <Badge tone={tone}>{t(severityName)}</Badge>
                <h3>{named(FINDINGS, code)}</h3>
                <span className="muted">{flow ?? subject}</span>
              </div>
              <p>
                <Prose>{evidence}</Prose>
              </p>
              {advice && !BUTTON_IS_ADVICE.has(code) && (
                <p className="muted">
                  <Prose>{advice}</Prose>
                </p>
              )}
            </div>
            {place && place[1] !== location.hash && (
              <a className="button" href={place[1]}>
                {place[0]}
              </a>
            )}
          </li>
        );
      })}
    </ul>
  );
}
