import type { ReconcileProgress, Replay, Stop, Task } from '../answers.ts';
import { ApiError, post, useAction } from '../api.ts';
import { href, path } from '../router.ts';
import { Act } from '../ui/forms.tsx';
import { Badge, Bar, Figures, Notice, Prose } from '../ui/layout.tsx';
import { Failure } from '../ui/loading.tsx';
import { named, t } from '../words.ts';

export const readingText = ({ stage, records }: ReconcileProgress) =>
  `${t(`reading.${stage}`)} ${t('letters.records', { n: records })}`;

export function StopButton({ flow, only }: { flow: string; only: 'comparing' | 'sending' }) {
  const stop = useAction(() => post(path`/flows/${flow}/work/stop`, { only }));
  return (
    <>
      <Failure error={stop.error} />
      <Act aria-busy={stop.isPending} onClick={() => stop.run()}>
        {t('letters.stop')}
      </Act>
    </>
  );
}

export function TaskFailure({ task }: { task: Task | null | undefined }) {
  return <Failure error={task?.error ? new ApiError(task.error) : null} />;
}

export function Stopped({ stop }: { stop: Stop }) {
  // The server's own advice for some stops is to run a command.
  const advice = named('stopAdvice', stop.code, '');
  return (
    <Notice title={t('letters.needsYou')}>
      <p>
        <Prose>{stop.reason}</Prose>
      </p>
      <p>{advice || <Prose>{stop.advice}</Prose>}</p>
    </Notice>
  );
}

function Canary({ replay: { flow, canary, state, stage } }: { replay: Replay }) {
  if (!canary) return null;
  const isPending = state === 'running' && stage !== 'batches';
  return (
    <div className="cluster" role="group" aria-label={t('letters.canary')}>
      <strong>{t('letters.canary')}</strong>
      {canary.keys.map((key) => (
        <a key={key} className="key" href={href(path`/flows/${flow}`, { key })}>
          {key}
        </a>
      ))}
      {canary.isVerified ? (
        <Badge tone="good">{t('letters.seenAtDestination')}</Badge>
      ) : (
        <Badge tone={isPending ? 'busy' : 'warning'}>
          {isPending ? t('letters.checking') : t('letters.notConfirmed')}
        </Badge>
      )}
    </div>
  );
}

export function ReplayProgress({ replay }: { replay: Replay }) {
  const { total, delivered, alreadyThere, failed, inDoubt, queued, remaining, failures } = replay;
  const { discarded = 0, filtered = 0 } = replay;
  return (
    <div className="stack">
      <Bar share={total === 0 ? 1 : (delivered + alreadyThere) / total} />
      <Canary replay={replay} />
      <Figures
        items={[
          { label: t('console.delivered'), value: delivered },
          { label: t('letters.alreadyThere'), value: alreadyThere },
          ...(discarded > 0 ? [{ label: t('letter.discarded'), value: discarded }] : []),
          ...(filtered > 0 ? [{ label: t('state.filtered'), value: filtered }] : []),
          { label: t('console.failed'), value: failed, tone: failed > 0 && 'bad' },
          { label: t('letters.toGo'), value: queued + remaining },
          ...(inDoubt > 0 ? [{ label: t('console.inDoubt'), value: inDoubt, tone: 'warning' as const }] : []),
        ]}
      />
      {failures.slice(0, 3).map(({ id, key, reason }) => (
        <small key={id} className="muted">
          <a href={href(path`/jobs/${id}`)}>{key || t('console.noKey')}</a> {reason}
        </small>
      ))}
    </div>
  );
}
