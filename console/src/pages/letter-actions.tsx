import type { ReplayPlan } from '../../../src/recovery/types.ts';
import { post, useApi } from '../api.ts';
import { type Query, go, path, useRoute, withQuery } from '../router.ts';
import { ActionForm, Ask, Check, Field, type Values } from '../ui/forms.tsx';
import { Notice } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { named, t } from '../words/index.ts';
import { HOLDS } from '../words/names.ts';
import { useWork } from '../work.ts';

/** Some of a flow's dead letters. */
export interface Chosen {
  flow: string;
  filter: Query;
}

interface Asking extends Chosen {
  close: () => void;
}

export function AcceptDuplicates() {
  return (
    <Check name="acceptDuplicates">
      {t('Send those in doubt too. I accept that the destination may then have some of them twice.')}
    </Check>
  );
}

function PlanSteps({ plan: { total, canary, last, toCheck, canVerify, continues } }: { plan: ReplayPlan }) {
  const first = canVerify
    ? t('{n} goes first, and is checked at the destination.|{n} go first, and are checked at the destination.', {
        n: canary,
      })
    : t(
        '{n} goes first. Then it stops for you to look at the destination.|{n} go first. Then it stops for you to look at the destination.',
        { n: canary },
      );
  const lines = [
    continues
      ? t('This carries on from the canary. Go ahead only if you saw it at the destination.')
      : canary > 0 && first,
    total > canary + last && t('The rest follow in batches, and a failure stops them.'),
    toCheck > 0 &&
      t('{n} is looked up first, so that it is not done twice.|{n} are looked up first, so that none is done twice.', {
        n: toCheck,
      }),
    last > 0 &&
      last < total &&
      t(
        '{n} failed for its data, and is tried once at the end.|{n} failed for their data, and are tried once at the end.',
        { n: last },
      ),
  ];
  return <ul className="bullets">{lines.map((line) => line && <li key={line}>{line}</li>)}</ul>;
}

function ReplayForm({ flow, filter, close, needsKey }: Asking & { needsKey?: boolean | undefined }) {
  const { segments } = useRoute();
  const { work } = useWork(flow);
  async function replay({ acceptDuplicates, newKey }: Values, atMost: number) {
    const agreed = { atMost, newKey, acceptDuplicates: Boolean(acceptDuplicates) };
    await post(path`/flows/${flow}/dead/replay`, { ...filter, ...agreed });
    if (segments[0] === 'dead') scrollTo(0, 0);
    else go(path`/dead/${flow}`);
  }
  return (
    <Loaded from={useApi<ReplayPlan>(withQuery(path`/flows/${flow}/dead/plan`, filter))}>
      {(plan) => (
        <ActionForm
          submit={t('Replay {n} job|Replay {n} jobs', { n: plan.total })}
          isBlocked={plan.total === 0 || plan.heldBy.length > 0}
          onClose={close}
          act={(values) => replay(values, plan.total)}
        >
          <PlanSteps plan={plan} />
          {plan.heldBy.length > 0 && (
            <Notice title={plan.heldBy.map((hold) => named(HOLDS, hold)).join(', ')}>
              {t('Nothing can be replayed until that hold is lifted.')}
            </Notice>
          )}
          {plan.inDoubt > 0 && (
            <>
              <Notice
                title={t('{n} is in doubt, and cannot be checked|{n} are in doubt, and cannot be checked', {
                  n: plan.inDoubt,
                })}
              />
              <AcceptDuplicates />
            </>
          )}
          {plan.inDoubt === 0 && work?.lastReplay?.stop?.code === 'empty-destination' && <AcceptDuplicates />}
          {needsKey && (
            <Field label={t('New key')} hint={t('Its own key belongs to another job.')}>
              <input name="newKey" required />
            </Field>
          )}
        </ActionForm>
      )}
    </Loaded>
  );
}

function ClosingForm({ flow, filter, close, as }: Asking & { as: 'resolve' | 'discard' }) {
  const isDiscard = as === 'discard';
  return (
    <Loaded from={useApi<{ count: number }>(withQuery(path`/flows/${flow}/dead/count`, filter))}>
      {({ count: n }) => (
        <ActionForm
          submit={
            isDiscard ? t('Discard {n} job|Discard {n} jobs', { n }) : t('Resolve {n} job|Resolve {n} jobs', { n })
          }
          isDangerous={isDiscard}
          isBlocked={n === 0}
          onClose={close}
          act={({ reason }) => post(path`/flows/${flow}/dead/${as}`, { ...filter, reason, atMost: n })}
        >
          <p>
            {isDiscard
              ? t('A discarded job is never sent. It stays on record, with your name and reason.')
              : t('Resolve what the destination already has, or what you did by hand. It then counts as done.')}
          </p>
          <Field label={isDiscard ? t('Reason') : t('Reason (optional)')}>
            <input name="reason" required={isDiscard} />
          </Field>
        </ActionForm>
      )}
    </Loaded>
  );
}

export function ReplayButton(props: Chosen & { label?: string; isPrimary?: boolean; needsKey?: boolean }) {
  return (
    <Ask
      label={props.label ?? t('Replay')}
      title={t('Send again?')}
      className={props.isPrimary ? 'primary' : undefined}
    >
      {(close) => <ReplayForm {...props} close={close} />}
    </Ask>
  );
}

export function LetterActions({ isPrimary, ...chosen }: Chosen & { isPrimary?: boolean }) {
  return (
    <>
      <ReplayButton {...chosen} isPrimary={isPrimary} />
      <Ask label={t('Resolve')} title={t('Mark as done?')}>
        {(close) => <ClosingForm {...chosen} close={close} as="resolve" />}
      </Ask>
      <Ask label={t('Discard')} title={t('Discard for good?')}>
        {(close) => <ClosingForm {...chosen} close={close} as="discard" />}
      </Ask>
    </>
  );
}
