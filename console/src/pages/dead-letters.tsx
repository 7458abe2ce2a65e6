import type { Letter, LetterGroups } from '../answers.ts';
import { fileLink } from '../api.ts';
import { LIVE_MS, useApi, usePages } from '../reading.ts';
import { type Query, path, useRoute } from '../router.ts';
import { Badge, Empty, Section, Span, Time } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loading.tsx';
import { number, t } from '../words.ts';
import { useWork } from '../work.ts';
import { ForFlow } from './for-flow.tsx';
import { JobRow, SearchForm, useSearch } from './job-list.tsx';
import { type Chosen, LetterActions, ReplayButton } from './letter-actions.tsx';
import { ReplayProgress, StopButton, Stopped, TaskFailure } from './progress.tsx';

/** How long a replay that ended well stays at the top of the page. */
const NEWS_MS = 3_600_000;
const REPLAY_TONES = { running: 'busy', finished: 'good', stopped: 'warning' } as const;

function LastReplay({ flow, hasLetters }: { flow: string; hasLetters: boolean }) {
  const { work } = useWork(flow);
  const replay = work?.lastReplay;
  const isNews = replay && (Date.now() - replay.updatedAt < NEWS_MS || (replay.state !== 'finished' && hasLetters));
  const failure = <TaskFailure task={work?.replay} />;
  if (!isNews) return failure;
  return (
    <section className="card stack">
      <div className="spread">
        <div className="cluster">
          <h2>{t('letters.replayOf', { n: replay.total })}</h2>
          <Badge tone={replay.failed > 0 ? 'warning' : REPLAY_TONES[replay.state]}>
            {t(`replayState.${replay.state}`)}
          </Badge>
          <small className="muted">
            {replay.who} · <Time at={replay.startedAt} />
          </small>
        </div>
        {replay.state === 'running' && <StopButton flow={flow} only="sending" />}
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
              <span className="reading">{number(count)}</span> <a href={changed({ group })}>{t(`cause.${cause}`)}</a>
            </h3>
            <p>{pattern}</p>
            <p className="muted">
              <small>
                <Span window={{ from: firstAt, to: lastAt }} /> · {t(`causeAdvice.${cause}`)}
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
  const link = (format: string) => fileLink(path`/flows/${flow}/dead/export`, { ...filter, format });
  return (
    <small className="muted">
      {t('console.export')}: <a href={link('csv')}>CSV</a> · <a href={link('jsonl')}>JSON Lines</a>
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
    ['', t('letter.pending')],
    ['replayed', t('letter.replayed')],
    ['resolved', t('letter.resolved')],
    ['discarded', t('letter.discarded')],
    ['filtered', t('state.filtered')],
    ['conflict', t('state.conflict')],
  ];
  const empty = isNarrowed ? (
    <Empty icon="search" title={t('console.noJobMatches')} />
  ) : (
    <Empty icon="check" title={t('letters.noDeadLetters')}>
      {t('letters.whatALetterIs')}
    </Empty>
  );
  const hasSome = Boolean(letters.items?.length);
  return (
    <Section title={t('letters.oneByOne')} actions={hasSome && <Exports flow={flow} filter={filter} />}>
      <SearchForm choice={['state', t('console.state'), choices]} />
      {hasSome && isNarrowed && (!state || state === 'filtered') && (
        <div className="cluster">
          <span className="muted">{t('letters.allThatMatch')}</span>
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
  const grouping = useApi<LetterGroups>(path`/flows/${flow}/dead/groups`, LIVE_MS);
  const shown = (all: LetterGroups) => all.groups.filter(({ group }) => group === (query.group ?? group));
  const actions = (all: LetterGroups) =>
    query.group ? (
      <a href={changed({ group: '' })}>{t('letters.showEveryCause')}</a>
    ) : (
      all.groups.length > 1 && <ReplayButton flow={flow} filter={{}} label={t('letters.replayAll', { n: all.total })} />
    );
  return (
    <>
      <LastReplay flow={flow} hasLetters={Boolean(grouping.data?.total)} />
      <Loaded from={grouping}>
        {(all) =>
          (all.total > 0 || query.group) && (
            <Section title={t('letters.byCause')} actions={actions(all)}>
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
    <ForFlow section="dead" flow={flow} title={t('console.deadLetters')} lead={t('letters.lead')}>
      {(name) => <DeadLetters flow={name} />}
    </ForFlow>
  );
}
