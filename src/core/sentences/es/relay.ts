import type { RELAY as ENGLISH } from '../en/relay.ts';

export const RELAY: typeof ENGLISH = {};
