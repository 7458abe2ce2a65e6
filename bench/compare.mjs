// Reconciles two JSON Lines files of orders by key, amount and status, beside the time that only parsing them takes.
// Usage: node bench/compare.mjs [--records 1000000] [--runs 3] [--build dist]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, createReadStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const { values: flags, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    records: { type: 'string', default: '1000000' },
    runs: { type: 'string', default: '3' },
    build: { type: 'string', default: join(import.meta.dirname, '../dist') },
    task: { type: 'string' },
  },
});

const tasks = {
  async parse() {
    let records = 0;
    for (const file of files) {
      let rest = '';
      for await (const text of createReadStream(file, 'utf8')) {
        const lines = (rest + text).split('\n');
        rest = lines.pop();
        for (const line of lines) if (JSON.parse(line)) records++;
      }
    }
    return { records };
  },

  async compare() {
    const { compareFiles } = await import(resolve(flags.build, 'recovery/reconcile/files.js'));
    return foundIn(await compareFiles(...files, { key: 'id', amount: 'total', compare: ['status'] }));
  },

  /** The same files as the two ends of a flow. It also reads the source again, to file the missing records. */
  async reconcile() {
    const { createRefloat } = await import(resolve(flags.build, 'index.js'));
    const app = await createRefloat({
      store: `${files[0]}.${process.pid}.db`,
      sources: { shop: { list: { file: files[0] } } },
      destinations: { ledger: { handler() {}, idempotency: 'upsert', key: 'id', list: { file: files[1] } } },
      flows: {
        orders: { from: 'shop', to: 'ledger', key: 'body.id', reconcile: { amount: 'total', compare: 'status' } },
      },
    });
    return foundIn(await app.recovery.reconcile('orders', { who: 'bench' }).finally(() => app.stop()));
  },
};

function foundIn({ counts: { matched, missing, duplicated, mismatched } }) {
  return { matched, missing, duplicated, mismatched };
}

function order(n, total) {
  const created = new Date(1_800_000_000_000 + n * 1000).toISOString();
  const status = ['paid', 'refunded', 'pending'][n % 3];
  return `{"id":"ord_${1e7 + n}","status":"${status}","total":${total},"currency":"EUR","email":"buyer${n % 9973}@example.com","created":"${created}"}\n`;
}

/** The destination is in another order, spells its amounts as text, and gets 3 records in 1,000 wrong. */
function writeFiles([source, destination], count) {
  const counts = { matched: 0, missing: 0, duplicated: 0, mismatched: 0 };
  const amount = (n) => ((n * 37) % 100_000) / 100;
  for (let start = 0; start < count; start += 10_000) {
    let listed = '';
    let stored = '';
    for (let at = start; at < Math.min(count, start + 10_000); at++) {
      listed += order(at, amount(at));
      const n = (at * 999_983) % count;
      const kind = ['missing', 'duplicated', 'mismatched'][n % 1000] ?? 'matched';
      const line = order(n, `"${(amount(n) + (kind === 'mismatched' ? 0.01 : 0)).toFixed(2)}"`);
      stored += line.repeat({ missing: 0, duplicated: 2 }[kind] ?? 1);
      counts[kind]++;
    }
    appendFileSync(source, listed);
    appendFileSync(destination, stored);
  }
  return counts;
}

/** Each task has a process of its own, so that its peak memory is its own. */
function measure(task, paths) {
  const started = performance.now();
  const output = execFileSync(process.execPath, [
    import.meta.filename,
    '--build',
    flags.build,
    '--task',
    task,
    ...paths,
  ]);
  return { seconds: (performance.now() - started) / 1000, ...JSON.parse(output) };
}

if (flags.task) {
  const result = await tasks[flags.task]();
  console.log(JSON.stringify({ result, megabytes: process.resourceUsage().maxRSS / 1024 }));
} else {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-bench-'));
  try {
    const paths = [join(dir, 'source.jsonl'), join(dir, 'destination.jsonl')];
    const planted = writeFiles(paths, Number(flags.records));
    const runs = Array.from({ length: Number(flags.runs) }, () => ({
      parse: measure('parse', paths),
      compare: measure('compare', paths),
      reconcile: measure('reconcile', paths),
    }));
    for (const run of runs) assert.deepEqual([run.compare.result, run.reconcile.result], [planted, planted]);
    const median = (task) => runs.map((run) => run[task].seconds).sort((a, b) => a - b)[runs.length >> 1];
    const row = (task) => ({
      seconds: Number(median(task).toFixed(2)),
      'times parsing': Number((median(task) / median('parse')).toFixed(2)),
      'peak MB': Math.round(Math.max(...runs.map((run) => run[task].megabytes))),
    });
    console.log(`${Number(flags.records).toLocaleString('en')} records on each side, median of ${runs.length}`);
    console.table({
      'only parsing': row('parse'),
      'two files': row('compare'),
      'a flow, with filing': row('reconcile'),
    });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
