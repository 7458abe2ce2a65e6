import { lineAt } from '../../../../src/core/error-place.ts';
import type { Trial, Tried } from '../../answers.ts';
import { indented } from '../../json-text.ts';
import { Badge, Prose } from '../../ui/layout.tsx';
import { t } from '../../words.ts';

const LONGEST_BODY = 50_000;

function Place({ expression, position }: { expression: string; position: number }) {
  const { before, after } = lineAt(expression, position);
  const [fault = ''] = /[\w$]*.?$/u.exec(before) ?? [];
  return (
    <pre>
      {before.slice(0, before.length - fault.length)}
      <mark>{fault}</mark>
      {after}
    </pre>
  );
}

export function Problem({ error, errorAt }: Pick<Tried, 'error' | 'errorAt'>) {
  const { expression = '', position = null } = errorAt ?? {};
  return (
    <div className="stack tight problem">
      <Prose>{error ?? ''}</Prose>
      {position !== null && <Place expression={expression} position={position} />}
    </div>
  );
}

function Request({ method, url, headers, body }: NonNullable<Tried['request']>) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      {url !== null && <code className="request-line">{`${method} ${url}`}</code>}
      {body !== '' && (
        <pre className="request-body">
          {body.length > LONGEST_BODY ? `${body.slice(0, LONGEST_BODY)}…` : indented(body)}
        </pre>
      )}
      {url !== null && (
        <details>
          <summary>{t('workbench.headers')}</summary>
          <pre>{lines.join('\n')}</pre>
        </details>
      )}
    </>
  );
}

function Fate({ filtered, error }: Tried) {
  if (error !== null) return <Badge tone="bad">{t('workbench.fails')}</Badge>;
  return filtered ? <Badge>{t('state.filtered')}</Badge> : <Badge tone="good">{t('workbench.ready')}</Badge>;
}

export function TriedCard({ item, title }: { item: Tried; title?: string | false }) {
  const { key, reason, error, request } = item;
  return (
    <div className="card stack tight">
      <div className="cluster">
        <span role="status">
          <Fate {...item} />
        </span>
        {key !== null && (
          <span>
            {t('flows.key')} <strong className="key">{key}</strong>
          </span>
        )}
        {title && <span className="muted">{title}</span>}
      </div>
      {reason !== null && <p className="muted">{reason}</p>}
      {error !== null && <Problem {...item} />}
      {request && <Request {...request} />}
    </div>
  );
}

export function TrialView({ trial: { items, omitted } }: { trial: Trial }) {
  return (
    <>
      {items.map((item, at) => (
        <TriedCard key={at} item={item} title={item.item !== null && t('workbench.item', { n: item.item })} />
      ))}
      {omitted > 0 && <p className="muted">{t('workbench.more', { n: omitted })}</p>}
    </>
  );
}
