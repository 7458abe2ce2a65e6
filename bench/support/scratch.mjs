import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// Exiting, unlike being ended by the signal, takes the servers and their files down too.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-bench-'));
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  process.setMaxListeners(0).on('exit', remove);
  return { dir, remove };
}
