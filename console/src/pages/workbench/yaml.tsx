import { useRef, useState } from 'react';
import type { Bench, Draft } from '../../answers.ts';
import { Prose, Section } from '../../ui/layout.tsx';
import { t } from '../../words.ts';

export function YamlView({
  bench,
  draft,
  yaml,
  isCurrent,
}: {
  bench: Bench;
  draft: Draft;
  yaml: string;
  isCurrent: boolean;
}) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<{ yaml: string; isSelectedOnly: boolean }>();
  const removed = (['split', 'filter', 'transform'] as const).filter(
    (setting) => draft[setting]?.trim() === '' && bench.settings[setting],
  );

  async function copy() {
    try {
      await navigator.clipboard.writeText(yaml);
      setCopied({ yaml, isSelectedOnly: false });
    } catch {
      // A page that is not on https or this machine has no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setCopied({ yaml, isSelectedOnly: true });
    }
  }

  const button = (
    <button className="primary" disabled={!yaml || !isCurrent} onClick={() => void copy()}>
      {t('workbench.copy')}
    </button>
  );
  return (
    <Section title={t('workbench.config')} actions={button}>
      {yaml && (
        <pre ref={block} className="yaml">
          {yaml}
        </pre>
      )}
      {removed.map((setting) => (
        <p key={setting}>
          <Prose>{t('workbench.remove', { setting })}</Prose>
        </p>
      ))}
      <p className="muted">
        <Prose>{t(bench.isNew ? 'workbench.addIt' : 'workbench.changeIt')}</Prose>
      </p>
      <p role="status">
        {copied?.yaml === yaml && t(copied.isSelectedOnly ? 'workbench.selected' : 'workbench.copied')}
      </p>
    </Section>
  );
}
