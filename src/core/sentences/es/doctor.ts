import type { DOCTOR as ENGLISH } from '../en/doctor.ts';

export const DOCTOR: typeof ENGLISH = {};
