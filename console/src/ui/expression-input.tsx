import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import type { EventField } from '../answers.ts';
import { completionAt } from '../completion.ts';
import { t } from '../words.ts';

interface Props {
  label: string;
  hint: string;
  value: string;
  fields: EventField[];
  rows?: number;
  placeholder?: string;
  /** What is wrong with it, shown under it. */
  problem?: ReactNode;
  onChange: (text: string) => void;
}

/** A text area that offers the event's own fields. Tab is left alone, so that the keyboard can always move on. */
export function ExpressionInput({ label, hint, value, fields, rows = 1, placeholder, problem, onChange }: Props) {
  const id = useId();
  const area = useRef<HTMLTextAreaElement>(null);
  const nextCaret = useRef<number>(undefined);
  const [offer, setOffer] = useState<{ caret: number; isAsked?: boolean }>();
  const [active, setActive] = useState(0);
  const completion = offer && completionAt(value, offer.caret, fields, offer.isAsked);
  const offered = completion?.fields ?? [];
  const current = offered[active];

  useLayoutEffect(() => {
    if (nextCaret.current !== undefined) area.current?.setSelectionRange(nextCaret.current, nextCaret.current);
    nextCaret.current = undefined;
  }, [value]);

  function offerAt(caret: number, isAsked = false) {
    setOffer({ caret, isAsked });
    setActive(0);
  }

  function choose({ path }: EventField) {
    if (!completion) return;
    nextCaret.current = completion.start + path.length;
    onChange(value.slice(0, completion.start) + path + value.slice(completion.end));
    setOffer(undefined);
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    const { key, ctrlKey, currentTarget, nativeEvent } = event;
    if (nativeEvent.isComposing) return;
    if (key === ' ' && ctrlKey) offerAt(currentTarget.selectionStart, true);
    else if (!current) return;
    else if (key === 'ArrowDown') setActive((active + 1) % offered.length);
    else if (key === 'ArrowUp') setActive((active + offered.length - 1) % offered.length);
    else if (key === 'Enter') choose(current);
    else if (key === 'Escape') setOffer(undefined);
    else return;
    event.preventDefault();
  }

  return (
    <div className="field expression">
      <label htmlFor={id}>
        <span>{label}</span>
      </label>
      <div className="with-offers">
        <textarea
          ref={area}
          id={id}
          rows={rows}
          value={value}
          placeholder={placeholder}
          spellCheck={false}
          autoCapitalize="off"
          autoCorrect="off"
          aria-autocomplete="list"
          aria-controls={current && `${id}-offers`}
          aria-activedescendant={current && `${id}-${active}`}
          aria-invalid={Boolean(problem)}
          aria-describedby={`${id}-about`}
          onChange={({ target }) => {
            onChange(target.value);
            offerAt(target.selectionStart);
          }}
          onSelect={({ currentTarget }) => currentTarget.selectionStart !== offer?.caret && setOffer(undefined)}
          onKeyDown={onKeyDown}
          onBlur={() => setOffer(undefined)}
        />
        {current && (
          <ul id={`${id}-offers`} className="offers" role="listbox" aria-label={t('workbench.fields')}>
            {offered.map((field, at) => (
              <li
                key={field.path}
                id={`${id}-${at}`}
                role="option"
                aria-selected={at === active}
                // The text area keeps the focus, and a phone its keyboard.
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => choose(field)}
              >
                <code>{field.path}</code>
                <span className="muted">{field.example}</span>
              </li>
            ))}
          </ul>
        )}
      </div>
      <div id={`${id}-about`}>{problem || <small className="muted">{hint}</small>}</div>
    </div>
  );
}
