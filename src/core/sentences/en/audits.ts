import { formatDuration, plural } from '../../units.ts';

/** What an audit finds in a query's plan, its speed and its rows. */
export const AUDITS = {
  'audit.drift': ({ name, result }: { name: string; result: string }) => `Audit "${name}": ${result}`,
  'audit.examples': ({ rows }: { rows: string[] }) => `For example: ${rows.join(', ')}.`,
  'audit.drift.advice': 'Bring the rewrite in line with the view. "refloat audit equivalence" shows each difference.',
  'audit.failed': ({ name, reason }: { name: string; reason: string }) => `Audit "${name}" could not run: ${reason}`,
  'audit.failed.advice': 'Check its settings.',

  'audit.original': 'original',
  'audit.rewrite': 'rewrite',
  'audit.equivalent': ({ rows }: { rows: number }) =>
    `The rewrite gives the same ${plural(rows, 'row')} as the original.`,
  'audit.differs': ({ differences }: { differences: string[] }) =>
    `The rewrite differs from the original: ${differences.join(', ')}.`,
  'audit.column': ({ name }: { name: string }) => `the column ${name}`,
  'audit.columnsOfOriginal': ({ columns }: { columns: string[] }) => `only the original has ${columns.join(', ')}`,
  'audit.columnsOfRewrite': ({ columns }: { columns: string[] }) => `only the rewrite has ${columns.join(', ')}`,
  'audit.rowsOfOriginal': ({ rows }: { rows: number }) => `${plural(rows, 'row')} only in the original`,
  'audit.rowsOfRewrite': ({ rows }: { rows: number }) => `${plural(rows, 'row')} only in the rewrite`,
  'audit.rowsDifferent': ({ rows }: { rows: number }) => `${plural(rows, 'row')} with other values`,
  'audit.rowsSame': ({ rows }: { rows: number }) => `${plural(rows, 'row')} the same`,

  'audit.timedOut': ({ key, ms }: { key: string; ms: number }) =>
    `The look-up of ${key} was stopped after ${formatDuration(ms)}.`,
  'audit.slow': ({ ms, limitMs }: { ms: number; limitMs: number }) =>
    `p95 is ${formatDuration(ms)}, over ${formatDuration(limitMs)}.`,
  'audit.mendPlan': 'Mend the plan first.',
  'audit.notThePlan': "The plan does not explain it: look at locks, the server's load and the network.",
  'audit.fullScan': ({ table, rows }: { table: string; rows: number }) =>
    `Each look-up reads all of ${table}, about ${plural(rows, 'row')}.`,
  'audit.index': ({ table, use }: { table: string; use: string }) =>
    `Index the column of ${table} that is ${use}, and use it bare: a function or a cast around it hides the index.`,
  'audit.index.key': 'compared with the key',
  'audit.index.filter': 'filtered or joined on',
  'audit.notPushed': ({ place, how, rows, table }: { place: string; how: string; rows: number; table: string }) =>
    `The filter does not reach inside ${place}: ${how}, from about ${plural(rows, 'row')} of ${table}.`,
  'audit.notPushed.groupBy': 'the GROUP BY',
  'audit.notPushed.view': 'the view or subquery',
  'audit.notPushed.orNoIndex': ({ place }: { place: string }) => `${place}, or finds no index there`,
  'audit.notPushed.having': 'every group is computed, and the filter is tested afterwards (as HAVING)',
  'audit.notPushed.whole': 'it is built whole for each look-up',
  'audit.cause.limit': 'No filter can pass a LIMIT.',
  'audit.cause.window': 'A window function stops a filter on any column outside its PARTITION BY.',
  'audit.cause.rollup': 'No filter can pass a ROLLUP.',
  'audit.cause.usual':
    'A filter gets inside only as a constant on a column that the GROUP BY lists, and seldom through a join.',
  'audit.cause.bound':
    'This server lets the filter in when the key is written into the SQL, but not when it is a parameter of a prepared statement, as Refloat and many frameworks send it. If yours writes it in, audit with --literal.',
  'audit.copyView':
    'Copy the view\'s query with the key in its own WHERE, and check the copy with "refloat audit equivalence".',

  'audit.raiseLimits': 'Raise the timeout or the budget, or try fewer keys.',
  'audit.checkAccess': 'Check the address, the rights and the query.',
  'audit.noRowsTimed': 'No key gave a row, so the times show nothing.',
  'audit.noRowsCompared': 'Neither query gave any row, so nothing was compared.',
  'audit.tryRealKeys': 'Try keys that exist.',
  'audit.noKeys': 'There are no keys to try.',
  'audit.noKeys.hint': 'The query for keys must give at least one row.',
  'audit.noColumn': ({ side, name }: { side: string; name: string }) => `The ${side} gives no column "${name}".`,
  'audit.notKeyed': ({ side }: { side: string }) =>
    `The ${side} of this audit has no {key}, so it has no look-up to time.`,
};
