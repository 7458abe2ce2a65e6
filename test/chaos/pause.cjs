// Preloaded into a server under test: an answer with `x-pause` blocks its main thread, as a long garbage collection would.
// It then carries on with that answer. A server stopped by a signal runs its overdue timers first, and they drop its jobs.
const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
const { writeFileSync } = process.getBuiltinModule('node:fs');

const unsent = new Set();
subscribe('undici:request:create', ({ request }) => unsent.add(request));
subscribe('undici:request:bodySent', ({ request }) => unsent.delete(request));
subscribe('undici:request:error', ({ request }) => unsent.delete(request));

subscribe('undici:request:headers', ({ response: { headers } }) => {
  const at = headers.findIndex((name) => String(name) === 'x-pause');
  // With no request on its way out, whatever it sends on waking was begun after it woke, and has no excuse.
  if (at < 0 || unsent.size > 0) return;
  const { file, key, ms } = JSON.parse(headers[at + 1]);
  try {
    // Many answers name the same file, and only the first one pauses a server.
    writeFileSync(file, JSON.stringify({ worker: process.env.WORKER, key }), { flag: 'wx' });
  } catch (error) {
    if (error.code === 'EEXIST') return;
    throw error;
  }
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
});
