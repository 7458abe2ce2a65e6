import { expect, test, vi } from 'vitest';
import { Exchanges } from '../../src/engine/delivery/exchanges.ts';
import { ManualClock } from '../../src/testing/clock.ts';

test('an exchange that goes on failing is logged each minute, and so is its end', async () => {
  const clock = new ManualClock(0);
  const log = { error: vi.fn(), info: vi.fn() };
  const exchange = vi.fn().mockRejectedValue(new Error('disk full'));
  const request = { worker: 1, destination: 'erp', results: [{ id: 7 }] };
  const accept = vi.fn();
  const engine = { clock, log, store: { exchange, soon: (task) => task() } };
  const retry = (times) => clock.advance(times * 500, () => new Promise(setImmediate));

  new Exchanges(engine, { id: 1 }, { prepare: () => ({ request, accept }), proceed() {} }).soon();
  await retry(300);
  expect(log.error.mock.calls.map(([fields]) => fields)).toEqual(
    [1, 121, 241].map((failures) => ({ destination: 'erp', reason: 'disk full', failures, unsaved: 1 })),
  );
  exchange.mockResolvedValue({ isAlive: true });
  await retry(1);
  expect(log.info.mock.calls).toEqual([[{ destination: 'erp', failures: 301 }, 'The store works again']]);
  expect(accept).toHaveBeenCalledOnce();
});
