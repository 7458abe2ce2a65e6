import type { Counts, Difference, DifferenceKind, Run } from '../answers.ts';
import { fileLink, post } from '../api.ts';
import { sum } from '../data.ts';
import { usePages } from '../reading.ts';
import { href, path, useRoute } from '../router.ts';
import { ActionForm, Ask, Field } from '../ui/forms.tsx';
import { Badge, Figures, Notice, Prose, Section, Tabs, type Figure } from '../ui/layout.tsx';
import { PagedList } from '../ui/loading.tsx';
import { number, t } from '../words.ts';

const KINDS: DifferenceKind[] = ['missing', 'duplicated', 'mismatched', 'unexpected', 'undecided'];

const countOf = (run: Run, kind: DifferenceKind) => (kind === 'undecided' ? run.undecided : run.counts[kind]);
const explainedOf = (run: Run, kind: DifferenceKind) => run.explained?.[kind] ?? 0;
export const unexplainedOf = (run: Run, kind: DifferenceKind) => countOf(run, kind) - explainedOf(run, kind);
export const hasDifferences = (run: Run) => KINDS.some((kind) => countOf(run, kind) > 0);

function countText(run: Run, kind: DifferenceKind): string {
  const explained = explainedOf(run, kind);
  const open = number(unexplainedOf(run, kind));
  return explained > 0 ? `${open} (+ ${t('reconcile.explainedCount', { n: explained })})` : open;
}

export function RunBadge({ run }: { run: Run }) {
  if (!run.complete && run.endedAt === run.startedAt) return <Badge>{t('console.startedNotFinished')}</Badge>;
  if (!run.complete) return <Badge tone="warning">{t('reconcile.incomplete')}</Badge>;
  if (run.unexplained > 0) return <Badge tone="bad">{t('reconcile.differenceCount', { n: run.unexplained })}</Badge>;
  if (!run.verified || !run.sourceListed) return <Badge>{t('reconcile.oneEndRead')}</Badge>;
  return <Badge tone="good">{hasDifferences(run) ? t('reconcile.allExplained') : t('reconcile.bothEndsAgree')}</Badge>;
}

export function RunCounts({ run }: { run: Run }) {
  const { problem, counts, totals, read, verified, sourceListed } = run;
  if (problem) {
    return (
      <Notice title={t('reconcile.claimsNothing')}>
        <Prose>{[problem.message, problem.hint].filter(Boolean).join(' ')}</Prose>
      </Notice>
    );
  }
  const figures = (Object.keys(counts) as (keyof Counts)[]).map((name): Figure => {
    const kind = KINDS.find((each) => each === name);
    const isOpen = kind !== undefined && run.unexplained > 0 && unexplainedOf(run, kind) > 0;
    return { label: t(`class.${name}`), value: kind ? unexplainedOf(run, kind) : counts[name], tone: isOpen && 'bad' };
  });
  const explained = sum(KINDS, (kind) => explainedOf(run, kind));
  if (explained > 0) figures.push({ label: t('reconcile.explainedOnes'), value: explained });
  const amounts: Side[] = totals
    ? [[t('reconcile.sumOf', { field: totals.field }), totals.source, totals.destination]]
    : [];
  return (
    <div className="stack">
      <Figures items={figures} />
      <SideBySide sides={[[t('reconcile.recordsRead'), number(read.source), number(read.destination)], ...amounts]} />
      {totals?.checkedAgainst && <Notice tone="plain" title={t('reconcile.onlyByMapping', { field: totals.field })} />}
      {!verified && <Notice tone="plain" title={t('reconcile.destinationUnread')} />}
      {verified && read.destination === 0 && counts.missing > 0 && (
        <Notice title={t('reconcile.emptyDestination')}>{t('reconcile.perhapsMisread')}</Notice>
      )}
      {!sourceListed && <Notice tone="plain" title={t('reconcile.sourceUnlisted')} />}
    </div>
  );
}

type Side = [what: string, source: string, destination: string];

function SideBySide({ sides }: { sides: Side[] }) {
  return (
    <table className="sides">
      <thead>
        <tr>
          <td />
          <th scope="col">{t('reconcile.source')}</th>
          <th scope="col">{t('reconcile.destination')}</th>
        </tr>
      </thead>
      <tbody>
        {sides.map(([what, source, destination]) => (
          <tr key={what}>
            <th scope="row">{what}</th>
            <td>{source}</td>
            <td>{destination}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Explain({ run, kind, only }: { run: Run; kind: DifferenceKind; only?: string }) {
  const n = only === undefined ? unexplainedOf(run, kind) : 1;
  const keys = only === undefined ? undefined : [only];
  return (
    <Ask label={keys ? t('reconcile.explain') : t('reconcile.explainAll', { n })} title={t('reconcile.askExplain')}>
      {(close) => (
        <ActionForm
          submit={t('reconcile.acceptDifferences', { n })}
          onClose={close}
          act={({ reason }) => post(path`/reconciliations/${run.id}/explain`, { kind, keys, reason })}
        >
          <p>{t('reconcile.whatExplainingDoes')}</p>
          {(kind === 'missing' || kind === 'mismatched') && <p>{t('reconcile.lettersAreDiscarded', { n })}</p>}
          <Field label={t('console.reason')}>
            <input name="reason" required />
          </Field>
        </ActionForm>
      )}
    </Ask>
  );
}

function Row({ run, difference }: { run: Run; difference: Difference }) {
  const { kind, key, detail, explanation, records, fields = [] } = difference;
  const held = (n: number) => (n === 0 ? t('reconcile.none') : number(n));
  const sides = fields.map(({ field, source, destination }): Side => [field, source, destination]);
  return (
    <li className="difference">
      <div>
        <a className="key" href={href(path`/flows/${run.flow}`, { key })}>
          {key}
        </a>
        {sides.length === 0 && (
          <small className="muted">
            <Prose>{detail}</Prose>
          </small>
        )}
        {explanation && (
          <small>{t('reconcile.explainedBy', { name: explanation.who, reason: explanation.reason })}</small>
        )}
      </div>
      <SideBySide
        sides={sides.length > 0 ? sides : [[t('reconcile.records'), held(records.source), held(records.destination)]]}
      />
      {explanation ? (
        <Badge tone="good">{t('reconcile.explained')}</Badge>
      ) : (
        <Explain run={run} kind={kind} only={key} />
      )}
    </li>
  );
}

/** For a run that `hasDifferences`. */
export function Differences({ run }: { run: Run }) {
  const { query, changed } = useRoute();
  const kinds = KINDS.filter((each) => countOf(run, each) > 0);
  const kind = kinds.find((each) => each === query.kind) ?? (kinds[0] as DifferenceKind);
  const differences = usePages<Difference>(path`/reconciliations/${run.id}/differences`, { kind });
  const tabs = kinds.map((each) => ({
    text: `${t(`class.${each}`)} · ${countText(run, each)}`,
    href: changed({ kind: each }),
    isCurrent: each === kind,
  }));
  return (
    <Section
      title={t('reconcile.differences')}
      actions={
        <a className="button" href={fileLink(path`/reconciliations/${run.id}/export`)}>
          {t('console.export')} CSV
        </a>
      }
    >
      <div className="spread">
        <Tabs label={t('reconcile.differences')} items={tabs} />
        {unexplainedOf(run, kind) > 1 && run.unexplained > 0 && <Explain run={run} kind={kind} />}
      </div>
      <PagedList from={differences} empty={null} row={(each) => <Row key={each.key} run={run} difference={each} />} />
    </Section>
  );
}
