import type { CONSOLE as ENGLISH } from '../en/console.ts';

export const CONSOLE: typeof ENGLISH = {};
