import { Total } from '../../core/decimal.ts';
import { RefloatError } from '../../core/errors.ts';
import { inWords } from '../../core/sentences/index.ts';
import { HOUR, MINUTE, SECOND, plural } from '../../core/units.ts';
import type { FlowStatus } from '../../index.ts';
import { sleep, systemClock } from '../../io/clock.ts';
import { replayText } from '../../recovery/incident/wording.ts';
import type { Incident } from '../../library/types.ts';
import { stepText } from '../recovery-text.ts';
import { FLOW, type Stage } from './stage.ts';

export interface Narrator {
  scene(title: string): void;
  say(text: string): void;
}

const WHO = 'demo';

const times = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make);

async function until({ app }: Stage, signal: AbortSignal, holds: (status: FlowStatus) => boolean): Promise<FlowStatus> {
  for (const deadline = Date.now() + MINUTE; Date.now() < deadline; await sleep(systemClock, 25, signal)) {
    const status = (await app.status()).flows[FLOW] as FlowStatus;
    if (holds(status)) return status;
  }
  throw new RefloatError('demo_stalled', 'The demo waited a minute for its jobs, and they did not finish.');
}

const isIdle = ({ waiting, running }: FlowStatus) => waiting + running === 0;

function recover({ app }: Stage, signal: AbortSignal): Promise<Incident> {
  return app.recovery.recover(FLOW, { who: WHO, from: Date.now() - HOUR, signal });
}

/** Counted in the stand-ins' own books, not in Refloat's. */
function count({ shop, invoicing }: Stage) {
  const invoiced = new Set(invoicing.invoices.map(({ order_id }) => order_id));
  const sum = (records: { total: string }[]) => {
    const total = new Total();
    for (const record of records) total.add(record.total);
    return String(total);
  };
  return {
    orders: shop.orders.length,
    invoices: invoicing.invoices.length,
    missing: shop.orders.filter(({ id }) => !invoiced.has(id)).length,
    duplicated: invoicing.invoices.length - invoiced.size,
    totals: { orders: sum(shop.orders), invoices: sum(invoicing.invoices) },
  };
}

/** Plays the bad day. Every number that it tells is read back from Refloat or from a stand-in. */
export async function playBadDay(stage: Stage, narrator: Narrator, signal: AbortSignal) {
  const { app, shop, invoicing, announce } = stage;
  const sell = (orders: number) => Promise.all(times(orders, () => announce(shop.take())));
  const invoicesOf = (id: number) =>
    plural(invoicing.invoices.filter(({ order_id }) => order_id === id).length, 'invoice');

  narrator.scene('A normal morning: 40 orders, and one webhook comes twice');
  const repeated = shop.take();
  await Promise.all([announce(repeated), announce(repeated), sell(39)]);
  const morning = await until(stage, signal, isIdle);
  narrator.say(
    `${plural(invoicing.invoices.length, 'invoice')}, and ${plural(morning.duplicates, 'duplicate')} dropped.`,
  );

  narrator.scene('The invoicing API goes down while 60 orders come in');
  invoicing.faults.isDown = true;
  await sell(60);
  const held = await until(stage, signal, ({ holds, running }) => holds.length > 0 && running === 0);
  narrator.say(`The shop got 200 for each. ${held.waiting} wait on disk, and Refloat stops knocking.`);
  invoicing.faults.isDown = false;
  const drained = await until(stage, signal, isIdle);
  narrator.say(
    `The API is back: ${plural(invoicing.invoices.length, 'invoice')}, ${plural(drained.dead, 'dead letter')}.`,
  );

  narrator.scene('The API saves an invoice, then never answers');
  const unanswered = shop.take();
  invoicing.faults.hangsOn = unanswered.id;
  await announce(unanswered);
  await until(stage, signal, isIdle);
  narrator.say(`Refloat looked order ${unanswered.id} up before trying again. It has ${invoicesOf(unanswered.id)}.`);

  narrator.scene('An order comes without a tax id');
  const bad = shop.take({ tax_id: '' });
  await announce(bad);
  await until(stage, signal, isIdle);
  for (const { id, reason } of (await app.recovery.letters({ flow: FLOW, key: String(bad.id) })).items) {
    narrator.say(`A dead letter at once, with no retries: ${reason}`);
    await app.recovery.editLetter(id, JSON.stringify({ ...bad, tax_id: 'B20000001' }), {
      who: WHO,
      reason: 'Asked the customer.',
    });
  }
  const replay = await app.recovery.replay({ flow: FLOW }, { who: WHO, signal });
  narrator.say(`Edited and replayed. ${inWords(replayText(replay))}`);

  narrator.scene('The shop takes 12 orders and sends no webhook');
  times(12, () => shop.take());
  narrator.say(
    `No error anywhere, yet ${plural(shop.orders.length, 'order')} and ${plural(invoicing.invoices.length, 'invoice')}.`,
  );

  narrator.scene(`refloat recover ${FLOW}`);
  const incident = await recover(stage, signal);
  for (const step of incident.steps) narrator.say(stepText(step));

  const counts = count(stage);
  const agree =
    incident.closed && counts.missing + counts.duplicated === 0 && counts.totals.orders === counts.totals.invoices;
  return { agree, ...counts };
}

/** Leaves an incident that one bad order keeps from closing, for a person to finish. */
export async function leaveIncident(stage: Stage, signal: AbortSignal): Promise<void> {
  times(7, () => stage.shop.take());
  stage.shop.take({ tax_id: '' });
  await recover(stage, signal);
}

/** An order every second or two, until the signal. */
export async function keepSelling({ shop, announce }: Stage, signal: AbortSignal): Promise<void> {
  while (
    await sleep(systemClock, (1 + Math.random()) * SECOND, signal).then(
      () => true,
      () => false,
    )
  )
    await announce(shop.take());
}
