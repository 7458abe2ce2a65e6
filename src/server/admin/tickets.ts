import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { DAY } from '../../core/units.ts';
import type { Store } from '../../store/index.ts';
import type { Member } from './members.ts';

// A ticket is signed with its member's token. So it holds on every machine and through restarts, needs no store,
// and dies when the token is changed.

export const SESSION_MS = 7 * DAY;
/** The kind of record that marks a used link or a session that was signed out. */
declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    'spent-ticket': null;
  }
}

export const SPENT = 'spent-ticket';

export type Purpose = 'session' | 'link';

export interface Ticket {
  member: Member;
  id: string;
  expiresAt: number;
}

export const digest = (text: string) => createHash('sha256').update(text).digest();
export const isSame = (a: string, b: string) => timingSafeEqual(digest(a), digest(b));

function signed(member: Member, purpose: Purpose, id: string, expiresAt: number): string {
  const claim = `${id}.${expiresAt}`;
  return `${claim}.${createHmac('sha256', member.token).update(`${purpose} ${claim}`).digest('base64url')}`;
}

export function writeTicket(member: Member, purpose: Purpose, expiresAt: number): string {
  return signed(member, purpose, randomBytes(12).toString('base64url'), Math.round(expiresAt));
}

export function readTicket(text: string, purpose: Purpose, members: Member[]): Ticket | undefined {
  const [id = '', expiry] = text.split('.');
  const expiresAt = Number(expiry);
  const member = members.find((each) => isSame(text, signed(each, purpose, id, expiresAt)));
  return member && { member, id, expiresAt };
}

/** False if it had been spent already. */
export async function spend(store: Store, { id }: Ticket, now: number): Promise<boolean> {
  await store.deleteRecords(SPENT, { before: now - SESSION_MS - DAY });
  return store.swapRecord(SPENT, id, 0, null);
}
