// A key that has left its source is withdrawn by one more state: its last record, under a mark that says so.
import type { Headers } from './body.ts';

/** A sender's headers of this family are never stored. */
export const GONE_HEADER = 'refloat-gone';

export const isWithdrawal = (headers: Readonly<Headers>) => GONE_HEADER in headers;

/** The same, of headers as they are stored. */
export const isStoredWithdrawal = (headers: string | null | undefined) =>
  headers?.includes(`"${GONE_HEADER}":`) === true;
