import type { Run } from '../answers.ts';
import { LIVE_MS, useApi } from '../reading.ts';
import { href, path } from '../router.ts';
import { Notice, Page, Span, Time } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { t } from '../words.ts';
import { Differences, RunBadge, RunCounts, hasDifferences } from './differences.tsx';

export function RunPage({ id }: { id: string }) {
  return (
    <Loaded from={useApi<Run>(path`/reconciliations/${id}`, LIVE_MS)}>
      {(run) => (
        <Page
          title={t('reconcile.comparisonOf', { flow: run.flow })}
          back={[t('console.reconcile'), href(path`/reconcile/${run.flow}`)]}
          badge={<RunBadge run={run} />}
          lead={
            <>
              <Span window={run.window} /> · {run.who} · <Time at={run.endedAt} />
            </>
          }
        >
          {run.filed > 0 && (
            <Notice
              tone="busy"
              title={t('reconcile.filed', { n: run.filed })}
              actions={
                <a className="button" href={href(path`/dead/${run.flow}`)}>
                  {t('console.reviewDeadLetters')}
                </a>
              }
            />
          )}
          <div className="card">
            <RunCounts run={run} />
          </div>
          {hasDifferences(run) && <Differences run={run} />}
        </Page>
      )}
    </Loaded>
  );
}
