import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/io/clock.ts';
import { TIER_5, pretendHost, stop } from '../guard/host.ts';
import { freePort } from '../support/http.ts';
import { startN8n } from './n8n-server.ts';

test("the example workflow drives the guard's rounds", { timeout: 600_000 }, async () => {
  const port = await freePort();
  const token = 'a-token-for-rounds';
  const host = await pretendHost({ guests: { radarr: { frees: 20 } } });
  const clock = { ...host.clock, after: systemClock.after };
  const guard = await host.guard({ listen: port, token, drivenBy: 'n8n' }, { clock });
  await guard.start();
  await guard.round();

  const workflow = JSON.parse(readFileSync('examples/n8n/guard-rounds.json', 'utf8'));
  const [schedule, request] = workflow.nodes;
  schedule.parameters.rule.interval[0].secondsInterval = 1;
  request.parameters.url = `http://127.0.0.1:${port}/guard/round`;
  request.credentials = { httpHeaderAuth: { id: 'guard', name: 'guard' } };
  const data = { name: 'Authorization', value: `Bearer ${token}` };
  const n8n = await startN8n({
    workflows: [workflow],
    credentials: [{ id: 'guard', name: 'guard', type: 'httpHeaderAuth', data }],
  });
  onTestFinished(n8n.stop);

  host.set({ ram: 94 });
  await vi.waitFor(
    () => {
      host.advance(10_000);
      expect(host.proxmox.actions).toEqual(stop(TIER_5));
    },
    { timeout: 60_000, interval: 500 },
  );
});
