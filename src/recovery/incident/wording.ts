import type { Idempotency } from '../../core/ports/destination.ts';
import { formatDuration, plural } from '../../core/units.ts';
import { canBeRead } from '../settings.ts';
import type { Subject } from '../subject.ts';
import { CLASSES, type Comparison, type Replay, type Run, STEP_TITLES } from '../types.ts';

export const IDEMPOTENCY: Record<Idempotency, string> = {
  key: 'The destination honours Idempotency-Key.',
  upsert: 'Writing twice leaves the same result.',
  find: 'Each key in doubt is looked up before it is sent again.',
  none: 'A repeat may do harm: the destination has `idempotency: none`.',
};

export const idempotencyFix = (destination: string) =>
  `Give destinations.${destination} a \`find\` and set \`idempotency: find\`, or set \`key\` or \`upsert\` if that is true of it.`;

export const className = (name: string) => (name === 'inFlight' ? 'in flight' : name);

/** `47 matched, 3 missing` */
export function countsText({ counts, undecided }: Comparison): string {
  const shown = CLASSES.filter((name) => name === 'matched' || counts[name] > 0);
  const parts = shown.map((name) => plural(counts[name], className(name), className(name)));
  return parts.join(', ') + (undecided > 0 ? ` (${undecided} over an empty field)` : '');
}

/** What a run cannot vouch for. */
export function caveatsOf({ verified, sourceListed, read, counts }: Run): string[] {
  return [
    !verified && "Unverified: the destination cannot be read, so Refloat's own record stood in for it.",
    !sourceListed && 'The source cannot be listed, so events that never reached Refloat are not counted.',
    verified &&
      read.destination === 0 &&
      counts.missing > 0 &&
      'The destination showed no record at all. If it has some, its `list` or `find` is wrong.',
  ].filter((caveat) => caveat !== false);
}

export function replayText(replay: Replay): string {
  const { total, delivered, alreadyThere, failed, inDoubt, queued, remaining, canary } = replay;
  if (total === 0) return 'Nothing to replay.';
  const others = [
    alreadyThere > 0 && `${alreadyThere} already there`,
    failed > 0 && `${failed} failed`,
    inDoubt > 0 && `${inDoubt} left in doubt`,
    queued > 0 && `${queued} queued`,
    remaining > 0 && `${remaining} not sent`,
  ].filter(Boolean);
  const checked = canary?.isVerified ? ` The canary of ${canary.keys.length} was checked at the destination.` : '';
  return `${plural(total, 'letter')}: ${[`${delivered} delivered`, ...others].join(', ')}.${checked}`;
}

/** The six steps as they apply to one flow. */
export function runbook({ flow, settings }: Subject): string {
  const { name, source, destination } = flow;
  const { idempotency } = destination.policy;
  const isReadable = canBeRead(flow);
  const retries = source?.retriesForMs ? `retries for ${formatDuration(source.retriesForMs)}` : 'never retries';
  const steps = [
    'Refloat stops sending. It still receives and stores.',
    `It proposes one from the failures and downtime on record, plus ${formatDuration(settings.marginMs)}. Widen it with \`--from\`.`,
    IDEMPOTENCY[idempotency] +
      (idempotency === 'none' ? ` **Recovery stops here.** ${idempotencyFix(destination.name)}` : ''),
    `It compares ${source?.reader ? source.name : 'what it received'} with ${isReadable ? destination.name : 'its own record'}, and files what is missing.`,
    `It sends 5, ${isReadable ? 'checks them at the destination' : 'stops for you to look at the destination'}, then sends the rest in batches.`,
    isReadable
      ? 'It closes, and resumes delivery, once every difference is gone or explained.'
      : 'Count at the destination yourself, and close with `--checked "what you counted"`.',
  ];
  return [
    `# Recovery plan: ${name}`,
    `Owner: ${flow.owner ?? '**nobody yet.** Set `owner` to a person.'}`,
    ...(source?.sender && !source.reader
      ? [`${source.name} cannot be listed and ${retries}. What it does not send again is gone.`]
      : []),
    `Mend the cause first (\`refloat doctor\`), see what never arrived (\`refloat losses\`), then run:`,
    `    refloat recover ${name}`,
    STEP_TITLES.map((title, at) => `${at + 1}. **${title}.** ${steps[at]}`).join('\n'),
    `If it stops, do what it says and run it again, from any terminal. To give up: \`refloat recover ${name} --abandon "why"\`.`,
  ].join('\n\n');
}
