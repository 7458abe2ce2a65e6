import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { testApp } from '../support/app.ts';
import { findProgram } from '../support/programs.ts';
import { handled, hookFlow, ids } from './support.ts';

const RULES = 'examples/prometheus/alerts.yml';
const promtool = findProgram('promtool');

async function handler({ id }, job) {
  await job.span('a "quoted"\nname', () => job.lookup('prices', id));
  if (id === 3) throw new PermanentError('Card 4242 was refused');
}
const lookups = { prices: { fetch: () => ({}) } };

async function metrics() {
  const app = await testApp({ ...hookFlow({ handler }), lookups });
  await app.addMany('orders', ids(3));
  await app.advance('1s');
  await app.pause('orders');
  return app.doctor.metrics();
}

test('metrics hold the counts, the findings and every name that the example rules use', async () => {
  const text = await metrics();
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'refloat_jobs{flow="orders",state="done"} 2',
      'refloat_dead_letters_open{flow="orders"} 1',
      'refloat_attempts_failed_total{flow="orders"} 1',
      'refloat_lookup_keys_total{lookup="prices"} 3',
      'refloat_finding{code="dead-letters",severity="warning",flow="orders",subject=""} 1',
    ]),
  );
  expect(text).not.toContain('Card');
  for (const name of readFileSync(RULES, 'utf8').match(/refloat_\w+/g)) expect(text).toContain(`# TYPE ${name} `);
});

test.skipIf(!promtool)('promtool accepts the metrics and the example rules', async () => {
  execFileSync(promtool, ['check', 'metrics'], { input: await metrics() });
  expect(execFileSync(promtool, ['check', 'rules', RULES]).toString()).toContain('SUCCESS: 7 rules');
});

test('attempts become spans once a tracer provider is registered, and cost nothing before', async () => {
  const app = await testApp({ flows: { sync: handled(handler) }, lookups });
  await app.advance('1m');
  expect(app.engine.tryListeners.size).toBe(0);

  const spans = [];
  const startSpan = (name, { attributes }) => {
    const span = { name, attributes, setStatus: (status) => (span.status = status), end: () => spans.push(span) };
    return span;
  };
  trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan }) });
  onTestFinished(() => trace.disable());
  await app.advance('1m');
  await expect.poll(() => app.engine.tryListeners.size, { timeout: 20_000 }).toBe(1);
  await app.add('sync', { id: 3 });
  await app.drain();
  expect(spans).toMatchObject([
    {
      name: 'process sync',
      attributes: { 'refloat.outcome': 'invalid', 'refloat.ms.lookup:prices': expect.any(Number) },
      status: { code: 2 },
    },
  ]);
  expect(JSON.stringify(spans)).not.toContain('Card');
});
