import { useEffect, useRef } from 'react';
import type { JobSummary, Story } from '../answers.ts';
import { LIVE_MS, useApi, usePages } from '../reading.ts';
import { href, path, useRoute, withQuery } from '../router.ts';
import { withValues } from '../ui/forms.tsx';
import { Icon } from '../ui/icon.tsx';
import { Empty, Notice, Page, Section } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loading.tsx';
import { named, t } from '../words.ts';
import { JobBadges, JobRow, search } from './job-list.tsx';
import { Timeline } from './timeline.tsx';

function JobStory({ job }: { job: Story['jobs'][number] }) {
  const { id, flow, key, state, reason, kept } = job;
  return (
    <article className="stack tight" aria-label={flow}>
      <div className="cluster">
        <h3>{flow}</h3>
        <a className="key" href={href(path`/jobs/${id}`)}>
          {key}
        </a>
        <JobBadges job={job} />
      </div>
      {state !== 'done' && reason && <p>{reason}</p>}
      {kept !== 'whole' && <p className="muted">{kept === 'erased' ? t('flows.erased') : t('flows.noLongerKept')}</p>}
      <Timeline job={job} />
    </article>
  );
}

function KeyStory({ story: { jobs, differences, shortened }, text }: { story: Story; text: string }) {
  return (
    <Section title={t('story.ofKey', { key: text.trim() })}>
      {differences.map(({ flow, key, kind, detail }) => (
        <Notice key={`${flow} ${key}`} title={t('story.difference', { flow, kind: named('class', kind) })}>
          {detail}
        </Notice>
      ))}
      {jobs.map((job) => (
        <JobStory key={job.id} job={job} />
      ))}
      {shortened.map((flow) => (
        <a key={flow} href={href(path`/flows/${flow}`, { key: jobs.find((job) => job.flow === flow)?.key })}>
          {t('story.onlyNewest', { flow })}
        </a>
      ))}
    </Section>
  );
}

/** Asked for only once the story is there, which would otherwise wait behind it. */
function Mentions({ text, story, isKnown }: { text: string; story: Story; isKnown: boolean }) {
  const found = usePages<JobSummary>('/jobs', { text, limit: 20 });
  const items = found.items?.filter(({ id }) => !story.jobs.some((job) => job.id === id));
  const empty = isKnown ? (
    <p className="muted">{t('story.noOther')}</p>
  ) : (
    <Empty icon="search" title={t('console.noJobMatches')}>
      {t('flows.neverArrivedIsNotHere')}
    </Empty>
  );
  return (
    <Section title={isKnown ? t('story.otherMatches') : t('story.matches')}>
      <PagedList from={{ ...found, items }} empty={empty} row={(job) => <JobRow key={job.id} job={job} namesFlow />} />
    </Section>
  );
}

function Results({ text }: { text: string }) {
  return (
    <Loaded from={useApi<Story>(withQuery('/story', { key: text }), LIVE_MS)}>
      {(story) => {
        const isKnown = story.jobs.length + story.differences.length > 0;
        return (
          <>
            {isKnown && <KeyStory story={story} text={text} />}
            <Mentions text={text} story={story} isKnown={isKnown} />
          </>
        );
      }}
    </Loaded>
  );
}

export function SearchPage() {
  const { text } = useRoute().query;
  return (
    <Page title={t('story.title')} lead={t('story.lead')}>
      <form role="search" className="find" onSubmit={withValues((values) => search(href('/search', values)))}>
        <SearchBox text={text} />
        <button aria-label={t('flows.search')}>
          <Icon name="search" />
        </button>
      </form>
      {text?.trim() && <Results text={text} />}
    </Page>
  );
}

/** It follows the address, as after Back, without being made anew, which would lose the focus. */
function SearchBox({ text = '' }: { text: string | undefined }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => void (input.current && (input.current.value = text)), [text]);
  return (
    <input
      ref={input}
      type="search"
      name="text"
      maxLength={500}
      autoFocus={!text}
      autoCapitalize="off"
      aria-label={t('story.title')}
      placeholder={t('story.hint')}
    />
  );
}
