import { type ComponentProps, type ReactNode, type SyntheticEvent, useEffect, useId, useRef, useState } from 'react';
import { useAction, useSession } from '../api.ts';
import { t } from '../words.ts';
import { Failure } from './loading.tsx';

export type Values = Partial<Record<string, string>>;

/** A submit handler that is given the fields that were filled in. */
export const withValues = (use: (values: Values) => void) => (event: SyntheticEvent<HTMLFormElement>) => {
  event.preventDefault();
  use(Object.fromEntries([...new FormData(event.currentTarget)].filter(([, value]) => value !== '')) as Values);
};

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small className="muted">{hint}</small>}
    </div>
  );
}

export function Check({ children, ...input }: ComponentProps<'input'>) {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      <span>{children}</span>
    </label>
  );
}

interface TimeProps {
  label: string;
  name: string;
  at?: number | string;
  required?: boolean;
  /** The minute that is chosen stands for its end. */
  isInclusive?: boolean;
}

/** A time in the browser's own zone. Its value is in the form as an instant. */
export function TimeField(props: TimeProps) {
  const { label, name, required } = props;
  const [at, setAt] = useState(new Date(props.at ?? NaN));
  const isSet = !Number.isNaN(at.getTime());
  const wall = isSet ? new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : '';
  return (
    <Field label={label}>
      <input
        type="datetime-local"
        required={required}
        defaultValue={wall}
        onChange={({ target }) => setAt(new Date(Date.parse(target.value) + (props.isInclusive ? 59_999 : 0)))}
      />
      <input type="hidden" name={name} value={isSet ? at.toISOString() : ''} />
    </Field>
  );
}

/** A button that changes something, which a read-only token sees but cannot press. */
export function Act(button: ComponentProps<'button'>) {
  const isReadOnly = useSession().role !== 'operator';
  return <button {...button} {...(isReadOnly && { disabled: true, title: t('console.tokenIsReadOnly') })} />;
}

interface FormProps {
  submit: string;
  act: (values: Values) => Promise<unknown>;
  isDangerous?: boolean;
  isBlocked?: boolean;
  onClose?: () => void;
  children?: ReactNode;
}

export function ActionForm({ submit, act, isDangerous, isBlocked, onClose, children }: FormProps) {
  const { run, isPending, error } = useAction(act, onClose);
  const form = useRef<HTMLFormElement>(null);
  // A dialog opens before its form has loaded, so it could not give it the focus.
  useEffect(() => form.current?.closest('dialog')?.querySelector<HTMLElement>('input, textarea, button')?.focus(), []);
  return (
    <form ref={form} className="stack" onSubmit={withValues(run)}>
      {children}
      <Failure error={error} />
      <div className="cluster buttons">
        {onClose && (
          <button type="button" onClick={onClose}>
            {t('console.cancel')}
          </button>
        )}
        <Act className={isDangerous ? 'danger' : 'primary'} disabled={isBlocked} aria-busy={isPending}>
          {submit}
        </Act>
      </div>
    </form>
  );
}

/** A button that asks before it acts. What it asks is loaded only once it is open. */
export function Ask(props: {
  label: string;
  title: string;
  className?: string;
  children: (close: () => void) => ReactNode;
}) {
  const [isOpen, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), [isOpen]);
  return (
    <>
      <Act className={props.className} onClick={() => setOpen(true)}>
        {props.label}
      </Act>
      {isOpen && (
        <dialog ref={dialog} aria-labelledby={heading} onClose={() => setOpen(false)}>
          <h2 id={heading}>{props.title}</h2>
          {props.children(() => dialog.current?.close())}
        </dialog>
      )}
    </>
  );
}
