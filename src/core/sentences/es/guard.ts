import type { GUARD as ENGLISH } from '../en/guard.ts';

export const GUARD: typeof ENGLISH = {};
