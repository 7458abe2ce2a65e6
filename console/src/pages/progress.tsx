import type { Worded } from '../../../src/core/sentences/index.ts';
import type { ReconcileProgress, Replay, Stop } from '../../../src/recovery/types.ts';
import type { Task } from '../../../src/server/admin/tasks.ts';
import { ApiError, post, useAction } from '../api.ts';
import { href, path } from '../router.ts';
import { Act } from '../ui/forms.tsx';
import { Badge, Bar, Figures, Notice, Prose } from '../ui/layout.tsx';
import { Failure } from '../ui/loading.tsx';
import { type Phrase, t, why } from '../words/index.ts';

const READING: Record<ReconcileProgress['stage'], Phrase> = {
  source: 'Reading the source…',
  destination: 'Reading the destination…',
  comparing: 'Comparing…',
  filing: 'Filing what is missing…',
};

export const readingText = ({ stage, records }: ReconcileProgress) =>
  `${t(READING[stage])} ${t('{n} record|{n} records', { n: records })}`;

export function StopButton({ flow }: { flow: string }) {
  const stop = useAction(() => post(path`/flows/${flow}/work/stop`));
  return (
    <Act aria-busy={stop.isPending} onClick={() => stop.mutate()}>
      {t('Stop')}
    </Act>
  );
}

export function TaskFailure({ task }: { task: Worded<Task> | null | undefined }) {
  return <Failure error={task?.error ? new ApiError(task.error) : null} />;
}

/** Where the server's own advice is to run a command. */
const ADVICE: Partial<Record<string, Phrase>> = {
  differences: 'Correct or explain each difference below, and deal with any dead letters. Then carry on.',
  'in-doubt': 'Look at the destination. Resolve what is there, and replay the rest.',
  unverified: 'Count at the destination yourself, and write down what you found.',
  'empty-destination':
    'If it does have them, its list needs mending. If it has really lost them, accept the risk and send them again.',
  'needs-look': 'Look for them at the destination. If they are there, replay the rest.',
};

export function Stopped({ stop }: { stop: Stop }) {
  const advice = ADVICE[stop.code];
  return (
    <Notice title={t('It stopped, and needs you')}>
      <p>
        <Prose>{stop.reason}</Prose>
      </p>
      <p>{advice ? t(advice) : <Prose>{stop.advice}</Prose>}</p>
    </Notice>
  );
}

function Canary({ replay: { flow, canary, state, stage } }: { replay: Replay }) {
  if (!canary) return null;
  const isPending = state === 'running' && stage !== 'batches';
  return (
    <div className="cluster" role="group" aria-label={t('Canary')}>
      <strong>{t('Canary')}</strong>
      {canary.keys.map((key) => (
        <a key={key} className="key" href={href(path`/flows/${flow}`, { key })}>
          {key}
        </a>
      ))}
      {canary.isVerified ? (
        <Badge tone="good">{t('Seen at the destination')}</Badge>
      ) : (
        <Badge tone={isPending ? 'busy' : 'warning'}>{isPending ? t('Checking…') : t('Not confirmed')}</Badge>
      )}
    </div>
  );
}

export function ReplayProgress({ replay }: { replay: Replay }) {
  const { total, delivered, alreadyThere, failed, inDoubt, queued, remaining, failures } = replay;
  return (
    <div className="stack">
      <Bar share={total === 0 ? 1 : (delivered + alreadyThere) / total} />
      <Canary replay={replay} />
      <Figures
        items={[
          { label: t('Delivered'), value: delivered },
          { label: t('Already there'), value: alreadyThere },
          { label: t('Failed'), value: failed, tone: failed > 0 && 'bad' },
          { label: t('To go'), value: queued + remaining },
          ...(inDoubt > 0 ? [{ label: t('In doubt'), value: inDoubt, tone: 'warning' as const }] : []),
        ]}
      />
      {failures.slice(0, 3).map(({ id, key, reason }) => (
        <small key={id} className="muted">
          <a href={href(path`/jobs/${id}`)}>{key || t('No key')}</a> {why(reason)}
        </small>
      ))}
    </div>
  );
}
