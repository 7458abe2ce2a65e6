import { readFile, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../../core/errors.ts';
import type { Engine } from '../../engine/model.ts';
import { type EraseQuery, type Erasure, erase } from '../../engine/upkeep/erase.ts';
import { ERASED } from '../../store/ops/erase.ts';
import { mentionOf } from '../../store/ops/mentions.ts';
import { readRecord } from '../records.ts';
import { asRead } from './document.ts';
import { report } from './report.ts';

const FILE_NAME = /^(.+)-(\d{8}-\d{9})\.(md|html)$/;

export const reportsFolder = ({ baseDir }: Engine) => join(baseDir, 'incidents');

/** Of its files, without the ending. */
export const reportName = (incidentId: string) => incidentId.replace('~', '-');

async function reportFilesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  });
  return entries.filter((entry) => entry.isFile() && /\.(md|html)$/.test(entry.name)).map(({ name }) => name);
}

/** The report as the store now has it, if an erasure may have changed it. Others keep what a person added to them. */
async function erasedReport(engine: Engine, name: string, { flows }: Erasure): Promise<string | undefined> {
  const [, flow = '', stamp, ending] = FILE_NAME.exec(name) ?? [];
  const incident = stamp === undefined ? undefined : await readRecord(engine, 'incident', `${flow}~${stamp}`);
  if (!incident) return undefined;
  const format = ending === 'md' ? 'markdown' : 'html';
  const fresh = await report(engine, incident, { format, language: engine.language });
  // An open incident quotes its jobs' notes, which go without a mark.
  const isTouched = asRead(fresh).includes(ERASED) || (incident.state === 'open' && Object.hasOwn(flows, flow));
  return isTouched ? fresh : undefined;
}

/** `erase`, which also reaches the reports that `recover` wrote beside the config. */
export async function eraseWithReports(engine: Engine, query: EraseQuery, by: { who: string }): Promise<Erasure> {
  const erasure = await erase(engine, query, by);
  const mentions = query.text === undefined ? () => false : mentionOf(query.text.trim());
  const folder = reportsFolder(engine);
  for (const name of await reportFilesIn(folder)) {
    const path = join(folder, name);
    const written = await readFile(path, 'utf8');
    const fresh = await erasedReport(engine, name, erasure);
    // A renamed copy, or one older than the store, can only lose the lines.
    const cleaned = fresh ?? written.replace(/.+/g, (line) => (mentions(asRead(line)) ? ERASED : line));
    if (cleaned !== written) await writeFile(path, cleaned);
  }
  return erasure;
}
