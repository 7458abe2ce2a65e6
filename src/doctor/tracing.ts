import { SECOND } from '../core/units.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { VERSION } from '../io/package.ts';

/** Where every copy of the OpenTelemetry API keeps its providers. Looking here loads nothing. */
const API = Symbol.for('opentelemetry.js.api.1');
const SUCCESSES = ['done', 'accepted', 'found', 'unchanged'];

/** Makes a span of each attempt, from the moment that the host program has registered a tracer provider. */
export async function startTracing(engine: Engine): Promise<Chore[]> {
  let isTracing = false;
  async function attach(): Promise<void> {
    if (isTracing || !(globalThis as { [API]?: { trace?: unknown } })[API]?.trace) return;
    isTracing = true;
    const { trace, SpanKind, SpanStatusCode } = await import('@opentelemetry/api');
    const tracer = trace.getTracer('refloat', VERSION);
    engine.tryListeners.add(({ flow, job, attempt, outcome, startedAt, ms, spans = {} }) => {
      const attributes = {
        'messaging.system': 'refloat',
        'messaging.operation.type': 'process',
        'messaging.destination.name': flow,
        'messaging.message.id': String(job),
        'refloat.attempt': attempt,
        'refloat.outcome': outcome,
        ...Object.fromEntries(Object.entries(spans).map(([label, spent]) => [`refloat.ms.${label}`, spent])),
      };
      const options = { kind: SpanKind.CONSUMER, root: true, startTime: new Date(startedAt), attributes };
      const span = tracer.startSpan(`process ${flow}`, options);
      // The reason can quote the payload, so it stays in the store.
      if (!SUCCESSES.includes(outcome)) span.setStatus({ code: SpanStatusCode.ERROR, message: outcome });
      span.end(new Date(startedAt + ms));
    });
  }
  await attach();
  return isTracing ? [] : [{ name: 'tracing', everyMs: 10 * SECOND, everywhere: true, run: attach }];
}
