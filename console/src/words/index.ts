import { spanish } from '../../../src/server/admin/spanish/index.ts';
import { preferences } from '../preferences.ts';
import { SPANISH } from './es/index.ts';

/** English text that has a translation. `one|many` is chosen by the value `n`. */
export type Phrase = keyof typeof SPANISH;

/** The browser's own variety of the chosen language, for its way with dates and numbers. */
const locale = () => navigator.languages.find((tag) => tag.startsWith(preferences.language)) ?? preferences.language;

export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const forms = (preferences.language === 'es' ? SPANISH[phrase] : phrase).split('|');
  return (forms.at(values.n === 1 ? 0 : -1) as string).replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = values[name];
    return typeof value === 'number' ? number(value) : (value ?? '');
  });
}

/** Prose that the server wrote, in the reader's language. */
export const prose = (text: string) => (preferences.language === 'es' ? spanish.translate(text) : text);

/** Why a job failed or is held. What a destination or a person said stays as it is. */
export const why = (reason: string | null | undefined) =>
  reason && preferences.language === 'es' ? spanish.translateReason(reason) : (reason ?? '');

/** The phrase for one of the server's words, or that word if it is new. */
export function named(names: Partial<Record<string, Phrase>>, word: string): string {
  return Object.hasOwn(names, word) ? t(names[word] as Phrase) : word;
}

export const number = (value: number) => value.toLocaleString(locale(), { maximumFractionDigits: value < 10 ? 2 : 0 });
export const percent = (share: number) => share.toLocaleString(locale(), { style: 'percent' });

const inUnit = (value: number, unit: string) =>
  value.toLocaleString(locale(), { style: 'unit', unit, maximumFractionDigits: value < 10 ? 1 : 0 });

export function duration(ms: number): string {
  if (ms < 1000) return inUnit(ms, 'millisecond');
  if (ms < 90_000) return inUnit(ms / 1000, 'second');
  if (ms < 90 * 60_000) return inUnit(Math.round(ms / 60_000), 'minute');
  return ms < 48 * 3_600_000 ? inUnit(ms / 3_600_000, 'hour') : inUnit(ms / 86_400_000, 'day');
}

export function size(bytes: number): string {
  const power = Math.max(1, Math.min(3, Math.floor(Math.log2(bytes) / 10)));
  return inUnit(bytes / 1024 ** power, ['kilobyte', 'megabyte', 'gigabyte'][power - 1] as string);
}

export function rate(perSecond: number): string {
  return perSecond >= 1 ? `${number(Math.round(perSecond * 10) / 10)}/s` : `${number(Math.round(perSecond * 60))}/min`;
}

export const formatTime = (at: number, options: Intl.DateTimeFormatOptions) =>
  new Date(at).toLocaleString(locale(), options);

function momentFormat(at: number): Intl.DateTimeFormatOptions {
  const year = new Date(at).getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return { year, month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' };
}

export const moment = (at: number, seconds = false) =>
  formatTime(at, { ...momentFormat(at), second: seconds ? '2-digit' : undefined });

export const period = (from: number, to: number) =>
  new Intl.DateTimeFormat(locale(), momentFormat(from)).formatRange(from, to);
