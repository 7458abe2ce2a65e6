import { useState } from 'react';
import type { Finding } from '../answers.ts';
import { post } from '../api.ts';
import { RELAY_PREFIX } from '../data.ts';
import { href, path } from '../router.ts';
import { ActionForm, Ask, Field } from '../ui/forms.tsx';
import { Badge, Prose } from '../ui/layout.tsx';
import { named, t } from '../words.ts';

export const SEVERITY_TONES = { critical: 'bad', warning: 'warning', notice: 'plain' } as const;

/** Their advice names the commands that do what the button does. */
const BUTTON_IS_ADVICE = new Set(['dead-letters', 'incident-open', 'reconcile-overdue', 'reconcile-differences']);

/** The page on which a finding is dealt with. */
export function placeOf({ code, flow, subject = '', loss }: Finding): [label: string, href: string] | undefined {
  if (code.startsWith('guard')) return [t('overview.seeGuard'), href('/guard')];
  if (!flow) return undefined;
  if (code.endsWith('dead-letters') || code === 'blocked-group')
    return [t('console.reviewDeadLetters'), href(path`/dead/${flow}`)];
  if (code === 'conflicts') return [t('overview.seeConflicts'), href(path`/dead/${flow}`, { state: 'conflict' })];
  if (flow.startsWith(RELAY_PREFIX)) return [t('overview.seeRelays'), href('/relays')];
  if (code === 'poll-gap' || (code === 'gap-open' && loss === 'gone'))
    return [t('overview.seeEachSource'), href('/losses')];
  if (code.startsWith('hook') || code === 'gap-open') return [t('overview.goToRecovery'), href(path`/recover/${flow}`)];
  if (code === 'incident-open') return [t('console.continueRecovery'), href(path`/recover/${flow}/${subject}`)];
  if (code.startsWith('reconcile')) return [t('overview.seeReconciliations'), href(path`/reconcile/${flow}`)];
  return [t('overview.openFlow'), href(path`/flows/${flow}`)];
}

/** It keeps the finding as it was when the person was asked, and the server refuses if that is out of date. */
function AcknowledgeForm({ finding, close }: { finding: Finding; close: () => void }) {
  const [{ id, evidence }] = useState(finding);
  return (
    <ActionForm
      submit={t('overview.acknowledge')}
      onClose={close}
      act={({ reason }) => post('/acknowledge', { id, reason })}
    >
      <p>
        <Prose>{evidence}</Prose>
      </p>
      <p className="muted">{t('overview.whatAcknowledgingDoes')}</p>
      <Field label={t('console.optionalReason')}>
        <input name="reason" />
      </Field>
    </ActionForm>
  );
}

export function FindingList({ findings }: { findings: Finding[] }) {
  return (
    <ul className="card rows">
      {findings.map((finding) => {
        const { code, flow, subject, severity, evidence, advice } = finding;
        const place = placeOf(finding);
        return (
          <li key={`${code} ${flow} ${subject}`} className="spread finding">
            <div>
              <div className="cluster">
                <Badge tone={SEVERITY_TONES[severity]}>{t(`severity.${severity}`)}</Badge>
                <h3>{named('findingTitle', code)}</h3>
                <span className="muted">{flow ? (finding.flows?.join(', ') ?? flow) : subject}</span>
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
            <div className="cluster">
              {place && place[1] !== location.hash && (
                <a className="button" href={place[1]}>
                  {place[0]}
                </a>
              )}
              {finding.id && (
                <Ask label={t('overview.acknowledge')} title={t('overview.askAcknowledge')}>
                  {(close) => <AcknowledgeForm finding={finding} close={close} />}
                </Ask>
              )}
            </div>
          </li>
        );
      })}
    </ul>
  );
}
