import { useMemo, useState } from 'react';
import type { JobView } from '../answers.ts';
import { post } from '../api.ts';
import { indented } from '../json-text.ts';
import { LIVE_MS, useApi } from '../reading.ts';
import { href, path } from '../router.ts';
import { ActionForm, Ask, Field, type Values } from '../ui/forms.tsx';
import { Facts, Notice, Page, Section } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { t } from '../words.ts';
import { JobBadges } from './job-list.tsx';
import { LetterActions, ReplayButton } from './letter-actions.tsx';
import { Timeline } from './timeline.tsx';

/** A browser is slow to lay out much more. */
const SHOWN_AT_FIRST = 50_000;

function Payload({ text, label }: { text: string; label: string }) {
  const laidOut = useMemo(() => indented(text), [text]);
  const [length, setLength] = useState(SHOWN_AT_FIRST);
  return (
    <>
      <pre className="card payload" tabIndex={0} role="group" aria-label={label}>
        {laidOut.slice(0, length)}
      </pre>
      {laidOut.length > length && <button onClick={() => setLength(length * 4)}>{t('flows.showMore')}</button>}
    </>
  );
}

function EditForm({ job, close }: { job: JobView; close: () => void }) {
  // As it was when the form opened, since the page goes on following the job.
  const [edits] = useState(job.actions.filter(({ action }) => action === 'edit').length);
  const save = (values: Values) => post(path`/jobs/${job.id}/edit`, { ...values, edits });
  return (
    <ActionForm submit={t('flows.save')} onClose={close} act={save}>
      <Field label={t('flows.payload')} hint={t('flows.originalIsKept')}>
        <textarea
          name="body"
          rows={12}
          required
          spellCheck={false}
          autoCapitalize="off"
          defaultValue={indented(job.editedBody ?? job.body ?? '')}
        />
      </Field>
      <Field label={t('console.optionalReason')}>
        <input name="reason" />
      </Field>
    </ActionForm>
  );
}

function EditButton({ job, isPrimary }: { job: JobView; isPrimary: boolean }) {
  return (
    <Ask label={t('flows.edit')} title={t('flows.editPayload')} className={isPrimary ? 'primary' : undefined}>
      {(close) => <EditForm job={job} close={close} />}
    </Ask>
  );
}

function Actions({ job }: { job: JobView }) {
  const { id, flow, state, letter } = job;
  if (state === 'filtered' || state === 'conflict')
    return <ReplayButton flow={flow} filter={{ ids: id, state }} needsKey={state === 'conflict'} />;
  if (letter !== 'pending') return null;
  const cutStep = job.doubt ? job.steps.find(({ result }) => result === null)?.name : undefined;
  const needsEdit = (job.cause === 'invalid' || job.cause === 'unreadable') && !job.isEdited;
  return (
    <>
      {job.body !== null && job.bodyEncoding === 'utf8' && <EditButton job={job} isPrimary={needsEdit} />}
      <LetterActions flow={flow} filter={{ ids: id }} isPrimary={!needsEdit} cutStep={cutStep} />
    </>
  );
}

function Contents({ job: { body, editedBody, bodyEncoding, kept, headers, steps } }: { job: JobView }) {
  const title = editedBody === null ? t('flows.payload') : t('flows.originalPayload');
  return (
    <div className="stack">
      {editedBody !== null && (
        <Section title={t('flows.editedPayload')}>
          <Payload text={editedBody} label={t('flows.editedPayload')} />
        </Section>
      )}
      <Section title={bodyEncoding === 'base64' ? `${title} (base64)` : title}>
        {body === null ? (
          <p className="muted">{kept === 'erased' ? t('flows.erased') : t('flows.noLongerKept')}</p>
        ) : (
          <Payload text={body} label={title} />
        )}
      </Section>
      {steps.length > 0 && (
        <Section title={t('flows.steps')}>
          <Facts
            items={steps.map(({ name, result }) => [
              name,
              result === null ? t('console.startedNotFinished') : t('console.finished'),
            ])}
          />
        </Section>
      )}
      {Object.keys(headers).length > 0 && (
        <details>
          <summary>{t('flows.headers')}</summary>
          <Facts items={Object.entries(headers)} />
        </details>
      )}
    </div>
  );
}

export function JobPage({ id }: { id: string }) {
  return (
    <Loaded from={useApi<JobView>(path`/jobs/${id}`, LIVE_MS)}>
      {(job) => (
        <Page
          title={job.key || t('console.noKey')}
          back={[job.flow, href(path`/flows/${job.flow}`)]}
          badge={<JobBadges job={job} />}
          lead={t('flows.job', { id: String(job.id) })}
          actions={<Actions job={job} />}
        >
          {job.letter === 'pending' && job.cause ? (
            <Notice tone="bad" title={t(`cause.${job.cause}`)}>
              {job.reason}
            </Notice>
          ) : (
            !job.letter && job.reason && <Notice tone="plain" title={job.reason} />
          )}
          <div className="columns wide">
            <Section
              title={t('flows.whatHappened')}
              actions={job.key && <a href={href('/search', { text: job.key })}>{t('story.inEveryFlow')}</a>}
            >
              <Timeline job={job} />
            </Section>
            <Contents job={job} />
          </div>
        </Page>
      )}
    </Loaded>
  );
}
