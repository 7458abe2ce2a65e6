import { useMemo, useState } from 'react';
import type { JobView } from '../../../src/engine/jobs.ts';
import { post, useApi } from '../api.ts';
import { LIVE_MS } from '../data.ts';
import { indented } from '../json-text.ts';
import { href, path } from '../router.ts';
import { ActionForm, Ask, Field } from '../ui/forms.tsx';
import { Facts, Notice, Page, Section } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { t, why } from '../words/index.ts';
import { CAUSES } from '../words/names.ts';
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
      {laidOut.length > length && <button onClick={() => setLength(length * 4)}>{t('Show more')}</button>}
    </>
  );
}

function EditButton({ job, isPrimary }: { job: JobView; isPrimary: boolean }) {
  return (
    <Ask label={t('Edit')} title={t('Edit the payload')} className={isPrimary ? 'primary' : undefined}>
      {(close) => (
        <ActionForm submit={t('Save')} onClose={close} act={(values) => post(path`/jobs/${job.id}/edit`, values)}>
          <Field label={t('Payload')} hint={t('The original is kept. Nothing is sent until you replay it.')}>
            <textarea
              name="body"
              rows={12}
              required
              spellCheck={false}
              autoCapitalize="off"
              defaultValue={indented(job.editedBody ?? job.body ?? '')}
            />
          </Field>
          <Field label={t('Reason (optional)')}>
            <input name="reason" />
          </Field>
        </ActionForm>
      )}
    </Ask>
  );
}

function Actions({ job }: { job: JobView }) {
  const { id, flow, state, letter } = job;
  if (state === 'filtered' || state === 'conflict')
    return <ReplayButton flow={flow} filter={{ ids: id, state }} needsKey={state === 'conflict'} />;
  if (letter !== 'pending') return null;
  const needsEdit = (job.cause === 'invalid' || job.cause === 'unreadable') && !job.isEdited;
  return (
    <>
      {job.body !== null && job.bodyEncoding === 'utf8' && <EditButton job={job} isPrimary={needsEdit} />}
      <LetterActions flow={flow} filter={{ ids: id }} isPrimary={!needsEdit} />
    </>
  );
}

function Contents({ job: { body, editedBody, bodyEncoding, kept, headers, steps } }: { job: JobView }) {
  const title = editedBody === null ? t('Payload') : t('Original payload');
  return (
    <div className="stack">
      {editedBody !== null && (
        <Section title={t('Edited payload')}>
          <Payload text={editedBody} label={t('Edited payload')} />
        </Section>
      )}
      <Section title={bodyEncoding === 'base64' ? `${title} (base64)` : title}>
        {body === null ? (
          <p className="muted">{kept === 'erased' ? t('Erased') : t('No longer kept')}</p>
        ) : (
          <Payload text={body} label={title} />
        )}
      </Section>
      {steps.length > 0 && (
        <Section title={t('Steps')}>
          <Facts
            items={steps.map(({ name, result }) => [
              name,
              result === null ? t('Started, not finished') : t('Finished'),
            ])}
          />
        </Section>
      )}
      {Object.keys(headers).length > 0 && (
        <details>
          <summary>{t('Headers')}</summary>
          <Facts items={Object.entries(headers)} />
        </details>
      )}
    </div>
  );
}

export function JobPage({ id }: { id: string }) {
  const isUnfinished = ({ state }: JobView) => ['waiting', 'running', 'awaiting'].includes(state);
  return (
    <Loaded from={useApi<JobView>(path`/jobs/${id}`, (job) => isUnfinished(job) && LIVE_MS)}>
      {(job) => (
        <Page
          title={job.key || t('No key')}
          back={[job.flow, href(path`/flows/${job.flow}`)]}
          badge={<JobBadges job={job} />}
          lead={t('Job {id}', { id: String(job.id) })}
          actions={<Actions job={job} />}
        >
          {job.letter === 'pending' && job.cause ? (
            <Notice tone="bad" title={t(CAUSES[job.cause][0])}>
              {why(job.reason)}
            </Notice>
          ) : (
            !job.letter && job.reason && <Notice tone="plain" title={why(job.reason)} />
          )}
          <div className="columns wide">
            <Section title={t('What happened')}>
              <Timeline job={job} />
            </Section>
            <Contents job={job} />
          </div>
        </Page>
      )}
    </Loaded>
  );
}
