import type { ERRORS as ENGLISH } from '../en/errors.ts';

export const ERRORS: typeof ENGLISH = {};
