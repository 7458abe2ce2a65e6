import type { Counts, Difference, DifferenceKind, Run } from '../../../src/recovery/types.ts';
import { post, usePages } from '../api.ts';
import { href, path, useRoute } from '../router.ts';
import { ActionForm, Ask, Field } from '../ui/forms.tsx';
import { Badge, Figures, Notice, Prose, Section, Tabs } from '../ui/layout.tsx';
import { PagedList } from '../ui/loading.tsx';
import { type Phrase, number, t } from '../words/index.ts';

const CLASSES: Record<keyof Counts | DifferenceKind, Phrase> = {
  matched: 'Matched',
  missing: 'Missing',
  duplicated: 'Duplicated',
  mismatched: 'Different',
  unexpected: 'Unexpected',
  inFlight: 'On the way',
  filtered: 'Filtered out',
  discarded: 'Discarded',
  undecided: 'To decide',
};
const KINDS: DifferenceKind[] = ['missing', 'duplicated', 'mismatched', 'unexpected', 'undecided'];

const countOf = (run: Run, kind: DifferenceKind) => (kind === 'undecided' ? run.undecided : run.counts[kind]);
export const hasDifferences = (run: Run) => KINDS.some((kind) => countOf(run, kind) > 0);

export function RunBadge({ run }: { run: Run }) {
  if (!run.complete && run.endedAt === run.startedAt) return <Badge>{t('Started, not finished')}</Badge>;
  if (!run.complete) return <Badge tone="warning">{t('Incomplete')}</Badge>;
  if (run.unexplained > 0)
    return <Badge tone="bad">{t('{n} difference|{n} differences', { n: run.unexplained })}</Badge>;
  if (!run.verified || !run.sourceListed) return <Badge>{t('Only one end was read')}</Badge>;
  return <Badge tone="good">{hasDifferences(run) ? t('All explained') : t('Both ends agree')}</Badge>;
}

export function RunCounts({ run }: { run: Run }) {
  const { problem, counts, totals, read, verified, sourceListed } = run;
  if (problem) {
    return (
      <Notice title={t('The comparison could not be completed, so it claims nothing')}>
        <Prose>{[problem.message, problem.hint].filter(Boolean).join(' ')}</Prose>
      </Notice>
    );
  }
  const figures = (Object.keys(counts) as (keyof Counts)[]).map((name) => ({
    label: t(CLASSES[name]),
    value: counts[name],
    tone: run.unexplained > 0 && counts[name] > 0 && KINDS.some((kind) => kind === name) && ('bad' as const),
  }));
  const amounts: Side[] = totals
    ? [[t('Sum of {field}', { field: totals.field }), totals.source, totals.destination]]
    : [];
  return (
    <div className="stack">
      <Figures items={figures} />
      <SideBySide sides={[[t('Records read'), number(read.source), number(read.destination)], ...amounts]} />
      {!verified && (
        <Notice tone="plain" title={t("The destination cannot be read, so Refloat's own record stood in for it.")} />
      )}
      {verified && read.destination === 0 && counts.missing > 0 && (
        <Notice title={t('The destination showed no record at all')}>
          {t('If it has some, Refloat is reading it wrongly.')}
        </Notice>
      )}
      {!sourceListed && (
        <Notice tone="plain" title={t("The source cannot be listed, so Refloat's own record stood in for it.")} />
      )}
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
          <th scope="col">{t('Source')}</th>
          <th scope="col">{t('Destination')}</th>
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
  const n = only === undefined ? countOf(run, kind) : 1;
  const keys = only === undefined ? undefined : [only];
  return (
    <Ask label={keys ? t('Explain') : t('Explain all {n}', { n })} title={t('Accept as it is?')}>
      {(close) => (
        <ActionForm
          submit={t('Accept {n} difference|Accept {n} differences', { n })}
          onClose={close}
          act={({ reason }) => post(path`/reconciliations/${run.id}/explain`, { kind, keys, reason })}
        >
          <p>
            {t('An explained difference no longer keeps an incident open. Your name and reason go into the report.')}
          </p>
          {(kind === 'missing' || kind === 'mismatched') && (
            <p>
              {t(
                'Its dead letter is discarded, so it will not be sent.|Their dead letters are discarded, so they will not be sent.',
                { n },
              )}
            </p>
          )}
          <Field label={t('Reason')}>
            <input name="reason" required />
          </Field>
        </ActionForm>
      )}
    </Ask>
  );
}

function Row({ run, difference }: { run: Run; difference: Difference }) {
  const { kind, key, detail, explanation, records, fields = [] } = difference;
  const held = (n: number) => (n === 0 ? t('None') : number(n));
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
          <small>{t('Explained by {name}: {reason}', { name: explanation.who, reason: explanation.reason })}</small>
        )}
      </div>
      <SideBySide
        sides={sides.length > 0 ? sides : [[t('Records'), held(records.source), held(records.destination)]]}
      />
      {explanation ? <Badge tone="good">{t('Explained')}</Badge> : <Explain run={run} kind={kind} only={key} />}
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
    text: `${t(CLASSES[each])} · ${number(countOf(run, each))}`,
    href: changed({ kind: each }),
    isCurrent: each === kind,
  }));
  return (
    <Section
      title={t('Differences')}
      actions={
        <a className="button" href={`api${path`/reconciliations/${run.id}/export`}`}>
          {t('Export')} CSV
        </a>
      }
    >
      <div className="spread">
        <Tabs label={t('Differences')} items={tabs} />
        {countOf(run, kind) > 1 && run.unexplained > 0 && <Explain run={run} kind={kind} />}
      </div>
      <PagedList from={differences} empty={null} row={(each) => <Row key={each.key} run={run} difference={each} />} />
    </Section>
  );
}
