import { randomUUID } from 'node:crypto';
import { messageOf } from '../core/errors.ts';
import { alertFrom, type Notifier } from '../core/ports/notifier.ts';
import type { Logger } from '../core/ports/runtime.ts';
import { type Language, type Text, worded } from '../core/sentences/index.ts';
import { HOUR, SECOND } from '../core/units.ts';
import { type CallLimits, withCall } from '../io/call.ts';
import type { State } from './state.ts';
import type { Words } from './wording.ts';

const MOST_KEPT = 50;
const SEND_TIMEOUT_MS = 10 * SECOND;
/** ntfy forgets a message after 12 hours, and a later retry could no longer tell whether it had arrived. */
const GIVE_UP_MS = 12 * HOUR;

/** Queues an alert. Until it is sent, its words can be replaced through the function that is returned. */
export function raise(state: State, now: number, words: Words): (words: Words) => void {
  const notice = { id: `guard-${randomUUID().slice(-12)}`, at: now, ...words };
  const queued = { ...notice, sentTo: [], wasTried: false };
  state.history = [...state.history, notice].slice(-MOST_KEPT);
  state.outbox = [...state.outbox, queued].slice(-MOST_KEPT);
  return (better) => [notice, queued].forEach((each) => Object.assign(each, better));
}

/** Tracks a lasting trouble, which gets one alert however long it lasts. No `message` means that it is over. */
export function trouble(state: State, now: number, name: string, title: Text, message: Text | undefined): void {
  if (message === undefined) return void delete state.troubles[name];
  if (state.troubles[name] === undefined) raise(state, now, { level: 'critical', title, message });
  state.troubles[name] = message;
}

export interface AlertSender {
  notifiers: ReadonlyMap<string, Notifier>;
  name: string | undefined;
  language: Language;
  limits: CallLimits;
  log: Logger;
  redact(text: string): string;
  save(): Promise<void>;
}

/** Gives each notifier what it has not taken yet, oldest first. What fails waits for the next round. */
export async function sendAlerts(state: State, now: number, sender: AlertSender): Promise<void> {
  const { notifiers, language, limits, log } = sender;
  const names = [...notifiers.keys()];
  const isOpen = (alert: State['outbox'][number]) =>
    now - alert.at < GIVE_UP_MS && names.some((name) => !alert.sentTo.includes(name));
  const open = state.outbox.filter(isOpen);

  // Saved first, so that after a crash in mid-send the next try looks for an earlier copy.
  const triedBefore = new Set(open.filter((alert) => alert.wasTried));
  for (const alert of open) alert.wasTried = true;
  if (open.length > 0) await sender.save();

  const deliveries = [...notifiers].map(async ([name, notifier]) => {
    try {
      await withCall({ ...limits, timeoutMs: SEND_TIMEOUT_MS }, async (call) => {
        for (const alert of open.filter(({ sentTo }) => !sentTo.includes(name))) {
          const { id, level, title, message } = worded(alert, language);
          const sent = alertFrom(sender.name, { id, level, title, message: sender.redact(message) });
          await notifier.send(sent, call, triedBefore.has(alert));
          alert.sentTo.push(name);
        }
      });
    } catch (error) {
      log.warn({ notifier: name, reason: messageOf(error) }, 'An alert was not sent, and will be tried again');
    }
  });
  await Promise.all(deliveries);
  state.outbox = open.filter(isOpen);
}
