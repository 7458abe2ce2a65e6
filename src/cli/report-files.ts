import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Writes `path.md` and `path.html`, and gives their names. They name customers' orders, so only the owner may read them. */
export async function writeReport(path: string, { markdown, html }: { markdown: string; html: string }) {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.md`, markdown, { mode: 0o600 });
  await writeFile(`${path}.html`, html, { mode: 0o600 });
  return [`${path}.md`, `${path}.html`];
}
