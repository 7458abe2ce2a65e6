import type { ReplayPlan } from '../answers.ts';
import { post } from '../api.ts';
import { useOnce } from '../reading.ts';
import { type Query, go, path, useRoute, withQuery } from '../router.ts';
import { ActionForm, Ask, Check, Field, type Values } from '../ui/forms.tsx';
import { Notice } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { named, t } from '../words.ts';
import { useWork } from '../work.ts';

/** Some of a flow's dead letters. */
export interface Chosen {
  flow: string;
  filter: Query;
  /** Of a single letter: its step that may or may not have happened. */
  cutStep?: string | undefined;
}

interface Asking extends Chosen {
  close: () => void;
}

export function AcceptDuplicates() {
  return <Check name="acceptDuplicates">{t('letters.acceptDuplicates')}</Check>;
}

function PlanSteps({ plan: { total, canary, last, toCheck, canVerify, continues } }: { plan: ReplayPlan }) {
  const first = canVerify
    ? t('letters.canaryIsChecked', {
        n: canary,
      })
    : t('letters.canaryNeedsLook', { n: canary });
  const lines = [
    continues ? t('letters.afterCanary') : canary > 0 && first,
    total > canary + last && t('letters.restInBatches'),
    toCheck > 0 &&
      t('letters.lookedUpFirst', {
        n: toCheck,
      }),
    last > 0 && last < total && t('letters.triedLast', { n: last }),
  ];
  return <ul className="bullets">{lines.map((line) => line && <li key={line}>{line}</li>)}</ul>;
}

function StepRuling({ step }: { step: string }) {
  return (
    <Field label={t('letters.didStepHappen', { step })}>
      <select name="ruling">
        <option value="">{t('letters.stepUnknown')}</option>
        <option value="stepsDone">{t('letters.stepHappened')}</option>
        <option value="stepsAgain">{t('letters.stepDidNot')}</option>
      </select>
    </Field>
  );
}

function ReplayForm({ flow, filter, cutStep, close, needsKey }: Asking & { needsKey?: boolean | undefined }) {
  const { segments } = useRoute();
  const { work } = useWork(flow);
  async function replay({ acceptDuplicates, newKey, ruling }: Values, atMost: number) {
    const agreed = { atMost, newKey, acceptDuplicates: Boolean(acceptDuplicates) };
    await post(path`/flows/${flow}/dead/replay`, { ...filter, ...agreed, ...(ruling && { [ruling]: [cutStep] }) });
    if (segments[0] === 'dead') scrollTo(0, 0);
    else go(path`/dead/${flow}`);
  }
  return (
    <Loaded from={useOnce<ReplayPlan>(withQuery(path`/flows/${flow}/dead/plan`, filter))}>
      {(plan) => (
        <ActionForm
          submit={t('letters.replayJobs', { n: plan.total })}
          isBlocked={plan.total === 0 || plan.heldBy.length > 0}
          onClose={close}
          act={(values) => replay(values, plan.total)}
        >
          <PlanSteps plan={plan} />
          {plan.heldBy.length > 0 && (
            <Notice title={plan.heldBy.map((hold) => named('hold', hold)).join(', ')}>
              {t('letters.heldFromReplay')}
            </Notice>
          )}
          {cutStep !== undefined && <StepRuling step={cutStep} />}
          {plan.inDoubt > 0 && cutStep === undefined && (
            <>
              <Notice
                title={t('letters.uncheckable', {
                  n: plan.inDoubt,
                })}
              />
              <AcceptDuplicates />
            </>
          )}
          {plan.inDoubt === 0 && work?.lastReplay?.stop?.code === 'empty-destination' && <AcceptDuplicates />}
          {needsKey && (
            <Field label={t('letters.newKey')} hint={t('letters.keyIsTaken')}>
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
    <Loaded from={useOnce<{ count: number }>(withQuery(path`/flows/${flow}/dead/count`, filter))}>
      {({ count: n }) => (
        <ActionForm
          submit={isDiscard ? t('letters.discardJobs', { n }) : t('letters.resolveJobs', { n })}
          isDangerous={isDiscard}
          isBlocked={n === 0}
          onClose={close}
          act={({ reason }) => post(path`/flows/${flow}/dead/${as}`, { ...filter, reason, atMost: n })}
        >
          <p>{isDiscard ? t('letters.whatDiscardingDoes') : t('letters.whatResolvingDoes')}</p>
          <Field label={isDiscard ? t('console.reason') : t('console.optionalReason')}>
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
      label={props.label ?? t('letters.replay')}
      title={t('letters.askReplay')}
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
      <Ask label={t('letters.resolve')} title={t('letters.askResolve')}>
        {(close) => <ClosingForm {...chosen} close={close} as="resolve" />}
      </Ask>
      <Ask label={t('letters.discard')} title={t('letters.askDiscard')}>
        {(close) => <ClosingForm {...chosen} close={close} as="discard" />}
      </Ask>
    </>
  );
}
