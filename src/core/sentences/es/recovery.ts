import type { RECOVERY as ENGLISH } from '../en/recovery.ts';

export const RECOVERY: typeof ENGLISH = {};
