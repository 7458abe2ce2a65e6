import { gunzipSync } from 'node:zlib';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { TOKEN } from './support.ts';

/** A paused relay on its own listener. */
async function relay() {
  const backEnd = await serveHttp(() => {});
  const relays = { otel: { to: backEnd.url, token: TOKEN, trustLoopback: false } };
  const app = await createRefloat({ store: ':memory:', log: 'silent', listen: '127.0.0.1:0', admin: false, relays });
  onTestFinished(() => app.stop());
  const { origin } = new URL((await app.serve()).hooks);
  await app.pause('relay.otel');
  const to = (signal, token = TOKEN) => ({
    url: `${origin}/relay/otel/v1/${signal}`,
    headers: { authorization: `Bearer ${token}` },
  });
  return { app, backEnd, to };
}

/** Gives the list to which the exporter's results go. */
function resultsOf(exporter) {
  const results = [];
  const send = exporter.export.bind(exporter);
  exporter.export = (items, done) =>
    send(items, (result) => {
      results.push(result);
      done(result);
    });
  return results;
}

async function sendSpan(exporter) {
  const provider = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] });
  provider.getTracer('farm').startSpan('open the valve').end();
  await provider.forceFlush().catch(() => {});
  await provider.shutdown();
}

test("the SDK's metrics, logs and traces are acknowledged while delivery is held, and arrive later", async () => {
  const { app, backEnd, to } = await relay();
  const metrics = new OTLPMetricExporter(to('metrics'));
  const logs = new OTLPLogExporter({ ...to('logs'), compression: 'gzip' });
  const traces = new OTLPTraceExporter(to('traces'));
  const results = [metrics, logs, traces].map(resultsOf);

  const meters = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: metrics })] });
  meters.getMeter('farm').createCounter('litres').add(41);
  await meters.shutdown();
  const loggers = new LoggerProvider({ processors: [new SimpleLogRecordProcessor({ exporter: logs })] });
  loggers.getLogger('farm').emit({ body: 'bomba número 2' });
  await loggers.forceFlush();
  await loggers.shutdown();
  await sendSpan(traces);
  expect(results).toEqual(Array(3).fill([{ code: 0 }]));
  expect(backEnd.requests).toEqual([]);

  await app.resume('relay.otel');
  await eventually(() => expect(backEnd.requests).toHaveLength(3));
  const [metric, log, trace] = backEnd.requests;
  expect(backEnd.requests.map(({ url, headers }) => [url.pathname, headers['content-type']])).toEqual([
    ['/v1/metrics', 'application/json'],
    ['/v1/logs', 'application/x-protobuf'],
    ['/v1/traces', 'application/x-protobuf'],
  ]);
  expect(JSON.parse(metric.text).resourceMetrics[0].scopeMetrics[0].metrics).toMatchObject([
    { name: 'litres', sum: { dataPoints: [{ asDouble: 41 }] } },
  ]);
  expect(log.headers['content-encoding']).toBe('gzip');
  expect(gunzipSync(log.body).toString()).toContain('bomba número 2');
  expect(trace.text).toContain('open the valve');
});

test(
  'the SDK is told of a wrong token, and sends again what the store could not take',
  { timeout: 30_000 },
  async () => {
    const { app, to } = await relay();
    const stranger = new OTLPTraceExporter(to('traces', 'wrong'));
    const refusals = resultsOf(stranger);
    await sendSpan(stranger);
    expect(refusals).toMatchObject([{ code: 1, error: { code: 401 } }]);

    const { store } = app.engine;
    const { add } = store;
    store.add = () => {
      store.add = add;
      return Promise.reject(new Error('disk I/O error'));
    };
    const exporter = new OTLPTraceExporter(to('traces'));
    const results = resultsOf(exporter);
    await sendSpan(exporter);
    expect(results).toEqual([{ code: 0 }]);
    expect((await app.relays.status()).otel).toMatchObject({ accepted: 1, refused: { forged: 1, unstored: 1 } });
  },
);
