import { say, type Text } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { liveWorkers, recentCounts } from '../engine/status.ts';
import type { Snapshot } from '../store/ops/snapshot.ts';

export const SPAN_PREFIX = 'span:';

const KINDS: Record<string, (name: string) => Text> = {
  http: (host) => `${host} (HTTP)`,
  'rate-limit': (api) => `${api} (rateLimit)`,
  sql: (database) => `${database} (SQL)`,
  lookup: (name) => say('doctor.part.lookup', { name }),
  step: (name) => say('doctor.part.step', { name }),
  span: (name) => `"${name}"`,
  server: (name) => say('doctor.part.server', { name }),
};

/** The kinds that name what was waited for. A step only names a piece of the handler. */
export const WAITS = ['http', 'sql', 'lookup', 'span'];

export interface TimePart {
  /** Such as `http:erp.example` or `lookup:prices`. */
  label: string;
  kind: string;
  /** For a person. */
  name: Text;
  ms: number;
  /** From 0 to 1. */
  share: number;
}

/** Where the time of a flow's latest attempts went, including those still running. */
export interface TimeUse {
  attempts: number;
  running: number;
  ms: number;
  meanMs: number;
  /** Largest first. They can nest, as an HTTP call does in a step, so their shares may add up to more than 1. */
  parts: TimePart[];
  /** The share that is in no measured wait, such as a query through the handler's own pool. It is at least this. */
  unmeasured: number;
}

export function timeUseOf(snapshot: Snapshot, flow: string, windowMs = MINUTE): TimeUse {
  const recent = snapshot.recent.filter(({ at }) => at >= snapshot.now - windowMs);
  const { counts } = recentCounts({ ...snapshot, recent }, flow);
  const { attempts = 0, ms: endedMs = 0 } = counts;
  const spans = new Map<string, number>();
  const add = (label: string, ms = 0) => spans.set(label, (spans.get(label) ?? 0) + ms);
  for (const name in counts) if (name.startsWith(SPAN_PREFIX)) add(name.slice(SPAN_PREFIX.length), counts[name]);
  let running = 0;
  let runningMs = 0;
  for (const underWay of liveWorkers(snapshot).flatMap((worker) => worker.running?.[flow] ?? [])) {
    running += underWay.count;
    runningMs += underWay.ms ?? 0;
    for (const label in underWay.spans) add(label, underWay.spans[label]);
  }

  const ms = endedMs + runningMs;
  const parts = [...spans].map(([label, spent]): TimePart => {
    const [kind = '', name = ''] = label.split(/:(.*)/s);
    const share = ms > 0 ? Math.min(1, spent / ms) : 0;
    return {
      label,
      kind,
      name: Object.hasOwn(KINDS, kind) ? (KINDS[kind]?.(name) ?? label) : label,
      ms: Math.round(spent),
      share,
    };
  });
  // Attempts that have begun to hang say more than the quick ones before them.
  const meanMs = Math.max(attempts && endedMs / attempts, running && runningMs / running);
  const waited = parts.reduce((sum, { kind, share }) => sum + (WAITS.includes(kind) ? share : 0), 0);
  const unmeasured = ms > 0 ? Math.max(0, 1 - waited) : 0;
  return { attempts, running, ms: Math.round(ms), meanMs, parts: parts.sort((a, b) => b.ms - a.ms), unmeasured };
}
