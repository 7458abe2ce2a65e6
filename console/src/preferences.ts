import { useSyncExternalStore } from 'react';
import type { Language } from '../../src/core/sentences/index.ts';

export interface Preferences {
  language: Language;
  theme: 'auto' | 'light' | 'dark';
}

const KEY = 'refloat.preferences';
const listeners = new Set<() => void>();

export let preferences: Preferences = {
  language: navigator.languages.find((tag) => /^(en|es)\b/.test(tag))?.startsWith('es') ? 'es' : 'en',
  theme: 'auto',
  ...(JSON.parse(localStorage.getItem(KEY) ?? '{}') as Partial<Preferences>),
};

function apply(): void {
  document.documentElement.lang = preferences.language;
  document.documentElement.dataset.theme = preferences.theme;
}
apply();

export function prefer(change: Partial<Preferences>): void {
  preferences = { ...preferences, ...change };
  localStorage.setItem(KEY, JSON.stringify(preferences));
  apply();
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const usePreferences = () => useSyncExternalStore(subscribe, () => preferences);
