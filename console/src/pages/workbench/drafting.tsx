import { useState } from 'react';
import type { Bench, Draft, Inbox, JobSummary } from '../../answers.ts';
import { useSession } from '../../api.ts';
import { useFlows } from '../../data.ts';
import { LIVE_MS, useApi } from '../../reading.ts';
import { href, path, type Query, useRoute, withQuery } from '../../router.ts';
import { ExpressionInput } from '../../ui/expression-input.tsx';
import { Field } from '../../ui/forms.tsx';
import { Notice, Page, Section } from '../../ui/layout.tsx';
import { Failure, Loaded } from '../../ui/loading.tsx';
import { moment, t } from '../../words.ts';
import { HistoryRun } from './history-run.tsx';
import { Problem, TrialView } from './outcome.tsx';
import { useDraft, usePreview } from './use-draft.ts';
import { YamlView } from './yaml.tsx';

const SETTINGS = ['filter', 'key', 'transform', 'split'] as const;
const EXAMPLES = {
  filter: 'body.status = "paid"',
  key: 'body.id',
  transform: '{ "order": body.id }',
  split: 'body.lines',
};
const SAMPLE = '{ "id": 501, "status": "paid", "total": "19.90" }';
const TYPED = 'typed';

type Choice = Pick<JobSummary, 'id' | 'receivedAt'> & { key: string | null };

/** The events to choose from: the source's latest, or the flow's own where it has no source. */
function useEvents({ flow, source }: Bench): { events: Choice[] | undefined; kept: number } {
  const address = source === null ? path`/flows/${flow}/jobs?limit=20` : path`/sources/${source}/inbox`;
  const { data } = useApi<Inbox | { items: JobSummary[] }>(address, LIVE_MS);
  if (!data || 'items' in data) return { events: data?.items, kept: 0 };
  return { events: data.events.filter((event) => event.flow === null || event.flow === flow), kept: data.kept.count };
}

function Choose(props: {
  label: string;
  value: string;
  options: [string, string][];
  onChange: (value: string) => void;
}) {
  return (
    <Field label={props.label}>
      <select value={props.value} onChange={({ target }) => props.onChange(target.value)}>
        {props.options.map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
    </Field>
  );
}

function Editor({ bench, events, kept }: { bench: Bench; events: Choice[]; kept: number }) {
  const { query, changed } = useRoute();
  const show = (change: Query) => location.replace(changed(change));
  const flows = (useFlows().data?.items ?? []).filter(({ source }) => source === bench.source).map(({ name }) => name);
  const isOperator = useSession().role === 'operator';
  // An event that arrives meanwhile does not take the place of the one in hand.
  const [newestAtFirst] = useState(events[0]?.id);
  const job = query.job ?? String(newestAtFirst ?? TYPED);
  const [text, setText] = useState(SAMPLE);
  const [draft, setDraft] = useDraft(bench.isNew ? `source ${bench.source}` : bench.flow);
  const to = query.to ?? bench.destinations[0];
  const subject = bench.isNew ? { source: bench.source, to } : { flow: bench.flow };
  const sample = job === TYPED ? { text } : { job: Number(job) };
  const preview = usePreview(isOperator ? { ...subject, ...sample, draft } : undefined);
  const { mistake, trial, fields = [], eventFields = [], yaml = '' } = preview.data ?? {};
  const failure = mistake ?? trial?.items.find(({ errorAt }) => errorAt);

  function edit(setting: keyof Draft, value: string) {
    const { [setting]: earlier, ...others } = draft;
    setDraft(value === bench.settings[setting] ? others : { ...others, [setting]: value });
  }

  const eventOptions = events.map(({ id, key, receivedAt }): [string, string] => [
    String(id),
    `${key || t('inbox.event', { id })} · ${moment(receivedAt, true)}`,
  ]);
  if (job !== TYPED && !eventOptions.some(([id]) => id === job))
    eventOptions.push([job, t('inbox.event', { id: Number(job) })]);
  const flowOptions = flows.map((name): [string, string] => [name, name]);
  if (bench.source !== null) flowOptions.push(['', t('workbench.newFlow')]);

  return (
    <>
      {!isOperator && <Notice tone="plain" title={t('workbench.operatorsOnly')} />}
      <div className="columns narrow">
        <Choose
          label={t('console.flow')}
          value={bench.isNew ? '' : bench.flow}
          options={flowOptions}
          onChange={(flow) => show({ flow, source: flow === '' ? bench.source : '' })}
        />
        {bench.isNew && to !== undefined && (
          <Choose
            label={t('workbench.destination')}
            value={to}
            options={bench.destinations.map((name) => [name, name])}
            onChange={(name) => show({ to: name })}
          />
        )}
        <Choose
          label={t('workbench.event')}
          value={job}
          options={[...eventOptions, [TYPED, t('workbench.typedSample')]]}
          onChange={(id) => show({ job: id })}
        />
      </div>
      {job === TYPED && (
        <div className="expression">
          <Field label={t('workbench.sample')}>
            <textarea
              rows={3}
              value={text}
              spellCheck={false}
              autoCapitalize="off"
              onChange={({ target }) => setText(target.value)}
            />
          </Field>
        </div>
      )}
      <div className="columns wide">
        <Section
          title={t('workbench.draft')}
          actions={
            <button disabled={Object.keys(draft).length === 0} onClick={() => setDraft({})}>
              {t('workbench.reset')}
            </button>
          }
        >
          {SETTINGS.map((setting) => {
            const input = (
              <ExpressionInput
                key={setting}
                label={t(`workbench.${setting}`)}
                hint={t(`workbench.${setting}Hint`)}
                value={draft[setting] ?? bench.settings[setting]}
                fields={setting === 'split' ? eventFields : fields}
                rows={setting === 'transform' ? 5 : 1}
                placeholder={t('workbench.suchAs', { example: EXAMPLES[setting] })}
                problem={failure?.errorAt?.setting === setting && <Problem {...failure} />}
                onChange={(value) => edit(setting, value)}
              />
            );
            if (setting !== 'split') return input;
            return (
              <details key={setting} open={Boolean(bench.settings.split)}>
                <summary>{t('workbench.splitting')}</summary>
                {input}
              </details>
            );
          })}
        </Section>
        <Section title={t('workbench.request')}>
          <div className="stack preview" aria-busy={!preview.isCurrent}>
            <Failure error={preview.error} />
            {mistake && <Notice tone="bad" title={t('workbench.mend', { setting: mistake.errorAt.setting })} />}
            {trial && <TrialView trial={trial} />}
          </div>
          <details>
            <summary>{t('workbench.fields')}</summary>
            <ul className="event-fields">
              {fields.map((field) => (
                <li key={field.path}>
                  <code>{field.path}</code> <span className="muted">{field.example}</span>
                </li>
              ))}
            </ul>
          </details>
        </Section>
      </div>
      <div className="columns wide">
        <HistoryRun key={JSON.stringify([subject, draft])} bench={bench} to={to} draft={draft} kept={kept} />
        <YamlView bench={bench} draft={draft} yaml={yaml} isCurrent={preview.isCurrent} />
      </div>
    </>
  );
}

function WithEvents({ bench }: { bench: Bench }) {
  const { events, kept } = useEvents(bench);
  return (
    <Loaded from={{ data: events, error: null }}>{(all) => <Editor bench={bench} events={all} kept={kept} />}</Loaded>
  );
}

export function Drafting() {
  const { flow, source } = useRoute().query;
  return (
    <Loaded from={useApi<Bench>(withQuery('/workbench', { flow, source }))}>
      {(bench) => (
        <Page
          title={t('workbench.title')}
          lead={t('workbench.lead')}
          back={
            bench.source === null
              ? [bench.flow, href(path`/flows/${bench.flow}`)]
              : [t('inbox.title'), href(path`/inbox/${bench.source}`)]
          }
        >
          <WithEvents bench={bench} />
        </Page>
      )}
    </Loaded>
  );
}
