import { type Text, inWords } from '../../core/sentences/index.ts';
import { ACTIONS, type ActionRow } from '../tables.ts';
import type { Parameter, Tx } from '../tx.ts';
import { readReason } from './rows.ts';

/** Who did what to a flow or to one of its jobs. */
export interface Action extends Omit<ActionRow, 'note' | 'sentence'> {
  note: Text | null;
}

/** The columns that keep a note: its English, which can be searched, and its sentence if it is one. */
export function storedNote(note: Text | null): Required<Pick<ActionRow, 'note' | 'sentence'>> {
  if (note === null || typeof note === 'string') return { note, sentence: null };
  return { note: inWords(note), sentence: JSON.stringify(note) };
}

export async function recordActions(tx: Tx, actions: Omit<Action, 'at'>[]): Promise<void> {
  await tx.insert(
    ACTIONS,
    actions.map((action) => ({ ...action, at: tx.now, ...storedNote(action.note) })),
  );
}

/** `rest` is what follows `where`. */
export async function readActions(tx: Tx, rest: string, ...parameters: Parameter[]) {
  const rows = await tx.all<ActionRow & { id: number }>(`select * from actions where ${rest}`, ...parameters);
  return rows.map(({ sentence = null, ...row }): Action & { id: number } => ({
    ...row,
    note: readReason({ reason: row.note, sentence }),
  }));
}
