import type { Losses, SourceLosses } from '../../../src/recovery/types.ts';
import { useApi } from '../api.ts';
import { href, path, useRoute, withQuery } from '../router.ts';
import { Badge, Empty, Page, Prose, Span, Tabs, type Tone } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { type Phrase, t } from '../words/index.ts';

const VERDICTS: Record<SourceLosses['verdict'], [Phrase, Tone]> = {
  stored: ['All stored here', 'good'],
  reconciled: ['Reconciled since', 'good'],
  listable: ['Can be asked for again', 'warning'],
  retrying: ['The sender is still retrying', 'warning'],
  retried: ['The sender retried', 'plain'],
  gone: ['Gone', 'bad'],
};

function Verdict({ of }: { of: SourceLosses['verdict'] }) {
  return <Badge tone={VERDICTS[of][1]}>{t(VERDICTS[of][0])}</Badge>;
}

function Source({ losses: { source, flows, verdict, summary, gaps } }: { losses: SourceLosses }) {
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
        {gaps.some((gap) => gap.verdict === 'listable') &&
          flows.map((flow) => (
            <a key={flow} className="button" href={href(path`/recover/${flow}`)}>
              {t('Recover {flow}', { flow })}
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
      title={t('Was anything lost?')}
      lead={t('The times when Refloat could not take events, and what became of them.')}
      back={[t('Overview'), href('/')]}
      actions={<Tabs label={t('Period')} items={periods} />}
    >
      <Loaded from={useApi<Losses>(withQuery('/losses', { from }))}>
        {({ sources }) =>
          sources.length > 0 ? (
            sources.map((losses) => <Source key={losses.source} losses={losses} />)
          ) : (
            <Empty icon="check" title={t('No source sends events here')}>
              {t('A job that your own code adds is on disk before the call returns.')}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
