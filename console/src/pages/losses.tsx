import type { Losses, SourceLosses } from '../answers.ts';
import { useApi } from '../reading.ts';
import { href, path, useRoute, withQuery } from '../router.ts';
import { Badge, Empty, Page, Prose, Span, Tabs } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { t } from '../words.ts';

const VERDICT_TONES = {
  stored: 'good',
  reconciled: 'good',
  listable: 'warning',
  retrying: 'warning',
  retried: 'plain',
  acknowledged: 'plain',
  unlikely: 'plain',
  gone: 'bad',
} as const;

function Verdict({ of }: { of: SourceLosses['verdict'] }) {
  return <Badge tone={VERDICT_TONES[of]}>{t(`loss.${of}`)}</Badge>;
}

function Source({ losses: { source, toRecover, verdict, summary, gaps } }: { losses: SourceLosses }) {
  return (
    <ul className="card rows">
      <li className="spread finding">
        <div>
          <div className="cluster">
            <h2>{source}</h2>
            <Verdict of={verdict} />
          </div>
          <p className="muted">
            <Prose>{summary}</Prose>
          </p>
        </div>
        {toRecover.map((flow) => (
          <a key={flow} className="button" href={href(path`/recover/${flow}`)}>
            {t('overview.recoverFlow', { flow })}
          </a>
        ))}
      </li>
      {gaps.map((gap) => (
        <li key={`${gap.cause} ${gap.from}`}>
          <div className="spread">
            <strong>
              <Span window={gap} />
            </strong>
            <Verdict of={gap.verdict} />
          </div>
          <p className="muted">
            <Prose>{gap.summary}</Prose>
          </p>
        </li>
      ))}
    </ul>
  );
}

export function LossesPage() {
  const { query, changed } = useRoute();
  const { from = '7d' } = query;
  const periods = Object.entries({ '24h': '24 h', '7d': '7 d', '30d': '30 d' }).map(([each, text]) => ({
    text,
    href: changed({ from: each }),
    isCurrent: each === from,
  }));
  return (
    <Page
      title={t('overview.wasAnythingLost')}
      lead={t('overview.lossesLead')}
      back={[t('console.overview'), href('/')]}
      actions={<Tabs label={t('console.period')} items={periods} />}
    >
      <Loaded from={useApi<Losses>(withQuery('/losses', { from }))}>
        {({ sources }) =>
          sources.length > 0 ? (
            sources.map((losses) => <Source key={losses.source} losses={losses} />)
          ) : (
            <Empty icon="check" title={t('overview.noSources')}>
              {t('overview.ownJobsAreSafe')}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
