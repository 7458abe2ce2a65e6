import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../core/units.ts';
import { Inventory } from './inventory.ts';
import { parsePolicy } from './policy-text.ts';
import { Round } from './round.ts';
import { emptyState, stateSchema } from './state.ts';

const policy = parsePolicy(
  `restore: true
never_degrade: [caddy]
degradation_order:
  - tier: 5, services: [a5, b5, socket5]
  - tier: 4, services: [a4, n8n]
  - tier: 3, services: [a3, b3]
  - tier: 2, services: [a2, b2]`,
  'policy.yml',
);
const TIER = { a5: 5, b5: 5, socket5: 5, a4: 4, n8n: 4, a3: 3, b3: 3, a2: 2, b2: 2 };
const NAMES = Object.keys(TIER);
const rankOf = (name) => (name === 'n8n' ? 1 : TIER[name]);

const quirks = fc.record(
  Object.fromEntries(
    NAMES.map((name) => [name, fc.constantFrom('obeys', 'obeys', 'obeys', 'obeys', 'stubborn', 'off')]),
  ),
);
const phases = fc.array(
  fc.record({
    ram: fc.constantFrom(40, 60, 85, 92, 96, 99, 110, undefined),
    rounds: fc.integer({ min: 1, max: 40 }),
    everyMs: fc.constantFrom(10 * SECOND, MINUTE),
    lagMs: fc.constantFrom(0, 0, 45 * SECOND),
  }),
  { minLength: 3, maxLength: 8 },
);

/** Plays a history on a host where each running service uses 2% of RAM, and logs every action. */
async function play(quirks, phases) {
  const running = new Set([...NAMES.filter((name) => quirks[name] !== 'off'), 'caddy', 'sshd']);
  const log = [];
  let now = 0;
  let state = emptyState();
  let round = 0;
  let reading = undefined;
  const act = (action, name) => async () => {
    log.push({ action, name, now, round, reading, running: new Set(running) });
    if (action === 'start') running.add(name);
    else if (quirks[name] !== 'stubborn') running.delete(name);
  };
  const find = async (name) => {
    const alsoStops = name === 'socket5' ? ['caddy.service'] : [];
    return [{ isRunning: running.has(name), alsoStops, stop: act('stop', name), start: act('start', name) }];
  };
  const inventory = new Inventory(new Map([['host', { find }]]));

  for (const { ram, rounds, everyMs, lagMs } of phases) {
    // A restart.
    state = stateSchema.parse(JSON.parse(JSON.stringify(state)));
    for (let left = rounds; left > 0; left--, round++, now += everyMs) {
      reading = ram && { value: ram - 2 * (11 - running.size), at: now - lagMs };
      const around = { clock: { now: () => now }, inventory, self: [], save: async () => {} };
      await new Round(policy, state, around).play({ readings: reading ? { ram: reading } : {}, unknown: {} });
    }
  }
  return log;
}

test('no history stops a protected service, skips the order or flaps', async () => {
  const seen = { stop: 0, start: 0, emergency: 0, relapse: 0 };
  const holds = async (quirks, phases) => {
    const log = await play(quirks, phases);
    for (const [index, { action, name, now, round, reading, running }] of log.entries()) {
      const earlier = log.slice(0, index);
      const lastStep = earlier.findLast((each) => each.round < round);
      const obeying = NAMES.filter((each) => quirks[each] === 'obeys' && each !== 'socket5');
      seen[action]++;
      if (lastStep) expect(reading.at).toBeGreaterThanOrEqual(lastStep.now + policy.settleMs);

      if (action === 'stop') {
        expect(NAMES.filter((each) => each !== 'socket5')).toContain(name);
        expect(reading.value).toBeGreaterThan(TIER[name] === 2 ? 97 : 90);
        const skipped = obeying.filter((each) => running.has(each) && rankOf(each) > rankOf(name) && TIER[each] > 2);
        expect(skipped).toEqual([]);
        if (TIER[name] === 2) expect(log.filter((each) => each.round === round)).toHaveLength(1);
        if (TIER[name] === 2) seen.emergency++;
        continue;
      }
      expect(obeying).toContain(name);
      expect(running.has(name)).toBe(false);
      expect(reading.value).toBeLessThan(80);
      expect(obeying.filter((each) => !running.has(each) && rankOf(each) < rankOf(name))).toEqual([]);
      const lastStop = earlier.findLast((each) => each.action === 'stop');
      const lastStart = earlier.findLast((each) => each.action === 'start' && each.now < lastStop.now);
      const isRelapse = lastStart && lastStop.now - lastStart.now < 60 * MINUTE;
      if (isRelapse) seen.relapse++;
      expect(now - lastStop.now).toBeGreaterThanOrEqual((isRelapse ? 2 : 1) * policy.calmMs);
    }
  };
  await fc.assert(fc.asyncProperty(quirks, phases, holds), { seed: 7, numRuns: 200, unbiased: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
