import { expect, test } from 'vitest';
import { Roster } from './roster.ts';

test('it keeps its items, oldest first, through many renewals', () => {
  const roster = new Roster();
  for (let item = 0; item < 5000; item++) {
    roster.add(item);
    if (item % 1000 !== 0) roster.delete(item);
  }
  expect([...roster]).toEqual([0, 1000, 2000, 3000, 4000]);
  expect(roster.size).toBe(5);
});
