import { onTestFinished } from 'vitest';
import { loadRole } from '../../src/connectors/registry.ts';
import { toBody } from '../../src/core/body.ts';
import { stringifyJson } from '../../src/core/json.ts';
import { readPayload } from '../../src/core/payload.ts';
import { systemClock } from '../../src/io/clock.ts';
import { createHttpClient } from '../../src/io/http.ts';
import { silentLogger } from '../../src/io/log.ts';
import { memoryNotes } from '../../src/io/memory-notes.ts';

export function connectorContext(overrides = {}) {
  const http = createHttpClient();
  onTestFinished(() => http.close());
  const defaults = { name: 'test', baseDir: process.cwd(), timeoutMs: 30_000, conceal: () => {} };
  return { ...defaults, http, log: silentLogger, clock: systemClock, notes: memoryNotes(), ...overrides };
}

/** One role of a connector, built from options as a user would write them. */
export async function createRole(connector, role, options, context = {}) {
  const found = await loadRole(connector, role);
  const made = await found.create(found.options.parse(options), connectorContext(context));
  onTestFinished(() => made.close?.());
  return made;
}

/** What a destination is handed for one job. Anything but text or bytes becomes JSON. */
export function delivery(key, content, overrides = {}) {
  const body =
    content instanceof Uint8Array ? toBody(content) : typeof content === 'string' ? content : stringifyJson(content);
  const headers = overrides.headers ?? { 'content-type': 'application/json' };
  const job = { id: 1, flow: 'test', key, body, headers, attempt: 1, inDoubt: false, idempotencyKey: `idem-${key}` };
  return { ...job, callbackUrl: undefined, payload: () => readPayload(body, headers), ...overrides };
}
