import type { Letter, LetterGroups } from '../../../src/recovery/types.ts';
import { useApi, usePages } from '../api.ts';
import { CALM_MS } from '../data.ts';
import { type Query, path, useRoute, withQuery } from '../router.ts';
import { Badge, Empty, Section, Span, Time } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loading.tsx';
import { number, t, why } from '../words/index.ts';
import { CAUSES, LETTERS } from '../words/names.ts';
import { useWork } from '../work.ts';
import { ForFlow } from './for-flow.tsx';
import { JobRow, SearchForm, useSearch } from './job-list.tsx';
import { type Chosen, LetterActions, ReplayButton } from './letter-actions.tsx';
import { ReplayProgress, StopButton, Stopped, TaskFailure } from './progress.tsx';

/** How long a replay that ended well stays at the top of the page. */
const NEWS_MS = 3_600_000;
const REPLAY_STATES = {
  running: ['Running', 'busy'],
  finished: ['Finished', 'good'],
  stopped: ['Stopped', 'warning'],
} as const;

function LastReplay({ flow, hasLetters }: { flow: string; hasLetters: boolean }) {
  const { work } = useWork(flow);
  const replay = work?.lastReplay;
  const isNews = replay && (Date.now() - replay.updatedAt < NEWS_MS || (replay.state !== 'finished' && hasLetters));
  const failure = <TaskFailure task={work?.replay} />;
  if (!isNews) return failure;
  const [state, tone] = REPLAY_STATES[replay.state];
  return (
    <section className="card stack">
      <div className="spread">
        <div className="cluster">
          <h2>{t('Replay of {n} job|Replay of {n} jobs', { n: replay.total })}</h2>
          <Badge tone={replay.failed > 0 ? 'warning' : tone}>{t(state)}</Badge>
          <small className="muted">
            {replay.who} · <Time at={replay.startedAt} />
          </small>
        </div>
        {work?.replay?.state === 'running' && <StopButton flow={flow} />}
      </div>
      <ReplayProgress replay={replay} />
      {replay.stop ? <Stopped stop={replay.stop} /> : failure}
    </section>
  );
}

function Groups({ flow, groups }: { flow: string; groups: LetterGroups['groups'] }) {
  const { changed } = useRoute();
  return (
    <ul className="card rows">
      {groups.map(({ group, cause, pattern, count, firstAt, lastAt, next }) => (
        <li key={group} className="spread finding">
          <div>
            <h3 className="cluster">
              <span className="reading">{number(count)}</span> <a href={changed({ group })}>{t(CAUSES[cause][0])}</a>
            </h3>
            <p>{why(pattern)}</p>
            <p className="muted">
              <small>
                <Span window={{ from: firstAt, to: lastAt }} /> · {t(CAUSES[cause][1])}
              </small>
            </p>
          </div>
          <div className="cluster">
            <LetterActions flow={flow} filter={{ group }} isPrimary={next === 'replay'} />
          </div>
        </li>
      ))}
    </ul>
  );
}

function Exports({ flow, filter }: Chosen) {
  const link = (format: string) => `api${withQuery(path`/flows/${flow}/dead/export`, { ...filter, format })}`;
  return (
    <small className="muted">
      {t('Export')}: <a href={link('csv')}>CSV</a> · <a href={link('jsonl')}>JSON Lines</a>
    </small>
  );
}

function asJob({ state, ...letter }: Letter) {
  if (state === 'filtered' || state === 'conflict') return { ...letter, state, letter: null };
  return { ...letter, state: 'dead' as const, letter: state };
}

function Letters({ flow, filter, isNarrowed }: Chosen & { isNarrowed: boolean }) {
  const letters = usePages<Letter>(path`/flows/${flow}/dead`, { ...filter, limit: 20 });
  const { state, ...open } = filter;
  const choices: [string, string][] = [
    ...Object.entries(LETTERS).map(([each, name]): [string, string] => [each === 'pending' ? '' : each, t(name)]),
    ['filtered', t('Filtered out')],
    ['conflict', t('Conflict')],
  ];
  const empty = isNarrowed ? (
    <Empty icon="search" title={t('No job matches')} />
  ) : (
    <Empty icon="check" title={t('No dead letters')}>
      {t(
        'A job that runs out of attempts, or whose data is refused, waits here with its payload until you replay or discard it.',
      )}
    </Empty>
  );
  const hasSome = Boolean(letters.items?.length);
  return (
    <Section title={t('One by one')} actions={hasSome && <Exports flow={flow} filter={filter} />}>
      <SearchForm choice={['state', t('State'), choices]} />
      {hasSome && isNarrowed && (!state || state === 'filtered') && (
        <div className="cluster">
          <span className="muted">{t('All that match:')}</span>
          {state ? <ReplayButton flow={flow} filter={filter} /> : <LetterActions flow={flow} filter={open} />}
        </div>
      )}
      <PagedList from={letters} empty={empty} row={(letter) => <JobRow key={letter.id} job={asJob(letter)} />} />
    </Section>
  );
}

function DeadLetters({ flow }: { flow: string }) {
  const { query, changed } = useRoute();
  const filter: Query = { ...useSearch(), group: query.group, state: query.state };
  const grouping = useApi<LetterGroups>(path`/flows/${flow}/dead/groups`, CALM_MS);
  const shown = (all: LetterGroups) => all.groups.filter(({ group }) => group === (query.group ?? group));
  const actions = (all: LetterGroups) =>
    query.group ? (
      <a href={changed({ group: '' })}>{t('Show every cause')}</a>
    ) : (
      all.groups.length > 1 && <ReplayButton flow={flow} filter={{}} label={t('Replay all {n}', { n: all.total })} />
    );
  return (
    <>
      <LastReplay flow={flow} hasLetters={Boolean(grouping.data?.total)} />
      <Loaded from={grouping}>
        {(all) =>
          (all.total > 0 || query.group) && (
            <Section title={t('By cause')} actions={actions(all)}>
              {shown(all).length > 0 && <Groups flow={flow} groups={shown(all)} />}
            </Section>
          )
        }
      </Loaded>
      <Letters flow={flow} filter={filter} isNarrowed={Object.values(filter).some(Boolean)} />
    </>
  );
}

export function DeadLettersPage({ flow }: { flow: string | undefined }) {
  return (
    <ForFlow
      section="dead"
      flow={flow}
      title={t('Dead letters')}
      lead={t('Jobs that need a person. Each keeps its whole payload.')}
    >
      {(name) => <DeadLetters flow={name} />}
    </ForFlow>
  );
}
