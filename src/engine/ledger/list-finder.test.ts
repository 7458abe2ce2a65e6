import { expect, test } from 'vitest';
import { compileExpression } from '../../core/expression.ts';
import { AbortableCall } from '../../io/call.ts';
import { ListFinder } from './list-finder.ts';

function setUp(rows: unknown[], key = 'order') {
  const reads: (() => void)[] = [];
  async function* read() {
    const records = [...rows];
    await new Promise<void>((resolve) => reads.push(resolve));
    yield { records };
  }
  const finder = new ListFinder({ read, windowed: false }, compileExpression(key), 1000);
  return { reads, find: (asked: string, call = new AbortableCall()) => finder.find(asked, call) };
}

test('a read that is under way answers nobody who asked after it began', async () => {
  const rows = [{ order: 1 }];
  const { reads, find } = setUp(rows);
  const first = find('1');
  rows.push({ order: 2 }, { order: 2 });
  const later = Promise.all([find('2'), find('3')]);
  reads[0]();
  expect(await first).toEqual([{ order: 1 }]);
  await expect.poll(() => reads.length).toBe(2);
  reads[1]();
  expect(await later).toEqual([[{ order: 2 }, { order: 2 }], []]);
  expect(reads).toHaveLength(2);
});

test('a wrong `key`, or a read that was stopped, never means absent', async () => {
  const wrong = setUp([{ order: 1 }], 'oder');
  const finding = wrong.find('1');
  wrong.reads[0]();
  await expect(finding).rejects.toThrow('no key at "oder"');

  const stopped = setUp([]);
  const call = new AbortableCall();
  const cut = stopped.find('1', call);
  call.abort(new Error('Timed out'));
  stopped.reads[0]();
  await expect(cut).rejects.toThrow('Timed out');
});
