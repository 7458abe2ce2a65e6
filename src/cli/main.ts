#!/usr/bin/env node
// Nothing is imported first, since an older Node would fail on it with a message that names no cause.
if (Number.parseInt(process.versions.node) >= 26) {
  await import('./run.ts');
} else {
  process.stderr.write(`Refloat needs Node 26 or later, and this is Node ${process.versions.node}.\n`);
  process.exitCode = 2;
}
