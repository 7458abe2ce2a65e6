import { useState } from 'react';
import type { Inbox } from '../../answers.ts';
import { post } from '../../api.ts';
import { href, path } from '../../router.ts';
import { ActionForm, Ask } from '../../ui/forms.tsx';
import { Badge, Empty, Notice, Prose, Section, Time } from '../../ui/layout.tsx';
import { t } from '../../words.ts';
import { STATE_TONES } from '../job-list.tsx';

type Deed = 'hand' | 'discard';

function KeptForm({ inbox, deed, close }: { inbox: Inbox; deed: Deed; close: () => void }) {
  // What the person agrees to is what they saw when they were asked.
  const [{ count, newest }] = useState(inbox.kept);
  return (
    <ActionForm
      submit={t(`inbox.${deed}Count`, { n: count })}
      act={() => post(path`/sources/${inbox.source}/inbox/${deed}`, { upTo: newest })}
      isDangerous={deed === 'discard'}
      onClose={close}
    >
      <p>{deed === 'hand' ? t('inbox.handAbout', { flows: inbox.flows.join(', ') }) : t('inbox.discardAbout')}</p>
    </ActionForm>
  );
}

function Kept({ inbox }: { inbox: Inbox }) {
  const hasFlow = inbox.flows.length > 0;
  const ask = (deed: Deed) => (
    <Ask label={t(`inbox.${deed}`)} title={t(`inbox.${deed}`)} className={deed === 'hand' ? 'primary' : undefined}>
      {(close) => <KeptForm inbox={inbox} deed={deed} close={close} />}
    </Ask>
  );
  const actions = (
    <>
      {hasFlow && ask('hand')}
      {ask('discard')}
    </>
  );
  return (
    <Notice
      tone={hasFlow ? 'warning' : 'plain'}
      title={t('inbox.keptCount', { n: inbox.kept.count })}
      actions={actions}
    >
      {t(hasFlow ? 'inbox.keptWithFlow' : 'inbox.keptWithoutFlow')}
    </Notice>
  );
}

export function InboxView({ inbox }: { inbox: Inbox }) {
  const { source, url, flows, kept, events, refusals } = inbox;
  const benchFor = (flow = flows[0], job?: number) =>
    href('/workbench', flow === undefined ? { source, job } : { flow, job });
  const open = (
    <a className="button" href={benchFor()}>
      {t('workbench.open')}
    </a>
  );
  return (
    <>
      {kept.count > 0 && <Kept inbox={inbox} />}
      {refusals.length > 0 && (
        <Section title={t('inbox.refused')}>
          <ul className="card rows">
            {refusals.map(({ kind, reason, count, lastAt }) => (
              <li key={kind + reason} className="stack tight">
                <div className="spread">
                  <strong>{t(`refusal.${kind}`)}</strong>
                  <small className="muted">
                    {t('inbox.times', { n: count })} <Time at={lastAt} seconds />
                  </small>
                </div>
                <Prose>{reason}</Prose>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title={t('inbox.latest')} actions={open}>
        {events.length === 0 ? (
          <Empty icon="inbox" title={t('inbox.nothingYet')} example={url ?? undefined}>
            {t(url === null ? 'inbox.onlyListed' : 'inbox.postHere')}
          </Empty>
        ) : (
          <ul className="card rows">
            {events.map(({ id, receivedAt, flow, key, state, excerpt }) => (
              <li key={id} className="job-row">
                <a className="key" href={benchFor(flow ?? undefined, id)}>
                  {state === 'kept' ? t('inbox.event', { id }) : key || t('console.noKey')}
                </a>
                {state === 'kept' ? (
                  <Badge>{t('inbox.kept')}</Badge>
                ) : (
                  <Badge tone={STATE_TONES[state]}>{t(`state.${state}`)}</Badge>
                )}
                <span className="muted reason">{excerpt ?? flow}</span>
                <small className="muted">
                  <Time at={receivedAt} seconds />
                </small>
              </li>
            ))}
          </ul>
        )}
      </Section>
    </>
  );
}
