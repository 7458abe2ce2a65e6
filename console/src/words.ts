import { CONSOLE as ENGLISH } from '../../src/core/sentences/en/console.ts';
import { CONSOLE as SPANISH } from '../../src/core/sentences/es/console.ts';
import type { Language } from '../../src/core/sentences/index.ts';
import { preferences } from './preferences.ts';

type Catalogue = typeof ENGLISH;
type Code = keyof Catalogue;
type ParamsOf<Entry> = Entry extends (params: infer Params) => string ? [params: Params] : [];

const CATALOGUES: Record<Language, Catalogue> = { en: ENGLISH, es: SPANISH };

/** @example t('letters.replayJobs', { n: 8 }) */
export function t<Chosen extends Code>(code: Chosen, ...[params]: ParamsOf<Catalogue[Chosen]>): string {
  const entry = CATALOGUES[preferences.language][code] as string | ((params: unknown) => string);
  return typeof entry === 'string' ? entry : entry(params);
}

type Kind = Code extends `${infer Prefix}.${string}` ? Prefix : never;

/** The name of one of the server's words. A newer server may use a word that has none. */
export function named(kind: Kind, word: string, otherwise = word): string {
  const entry = CATALOGUES[preferences.language][`${kind}.${word}` as Code];
  return typeof entry === 'string' ? entry : otherwise;
}

/** The browser's own variety of the chosen language, for its way with dates and numbers. */
const locale = () => navigator.languages.find((tag) => tag.startsWith(preferences.language)) ?? preferences.language;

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

export const periodInZone = (from: number, to: number) =>
  `${period(from, to)} (${Intl.DateTimeFormat().resolvedOptions().timeZone})`;
