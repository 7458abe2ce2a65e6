import { asItLooks, canonical } from '../../core/compare.ts';
import { RefloatError } from '../../core/errors.ts';
import { compileExpression } from '../../core/expression.ts';
import { isRecord } from '../../core/json.ts';
import { clip, toKey } from '../../core/key.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { suggest } from '../../core/suggest.ts';
import { type FileOptions, type RecordFile, openRecordFile } from '../../io/files/index.ts';
import { LINES_FIELD } from '../../io/files/line-items.ts';
import { KeyJoin, type Side } from '../../io/join/index.ts';
import type { Field } from '../settings.ts';
import { byKey } from './runs.ts';
import { Comparer } from './comparer.ts';
import type { Comparison, Difference, ReconcileOptions } from './types.ts';

/** A field is written `name`, or `name=other` where the second file calls it something else. */
export interface FileComparison extends Pick<ReconcileOptions, 'signal' | 'onProgress'> {
  key?: string | undefined;
  compare?: string[] | undefined;
  amount?: string | undefined;
  /** Of times that carry no offset. */
  zone?: string | undefined;
  format?: FileOptions | undefined;
  /** What to call the two files. Their paths unless set. */
  names?: [source: Text, destination: Text] | undefined;
  /** Is given every difference, in batches. */
  onDifferences?: ((differences: Difference[]) => void) | undefined;
}

export interface ComparedFiles extends Comparison {
  /** The first 200. */
  differences: Difference[];
}

const MOST_LISTED = 200;

/** A column by its own name, in any case and with any characters, or else a path such as `billing.email`. */
function accessor(name: string): Field['left'] {
  const path = /^[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}\p{N}_]+|\[\d+\])+$/u.test(name) ? compileExpression(name) : undefined;
  const anyCase = name.toLowerCase();
  let column: string | undefined;
  return (record) => {
    if (!isRecord(record)) return undefined;
    if (Object.hasOwn(record, name)) return record[name];
    column ??= Object.keys(record).find((each) => each.toLowerCase() === anyCase);
    return column === undefined ? path?.(record) : record[column];
  };
}

function fieldOf(text: string): Field & Record<`${Side}Name`, string> {
  const [leftName = '', rightName = leftName] = text.split('=').map((part) => part.trim());
  return { name: leftName, leftName, rightName, left: accessor(leftName), right: accessor(rightName) };
}

const columnsOf = (record: unknown) => Object.keys(isRecord(record) ? record : {});

/** Then the first row's amount is a line's, and not the record's. */
function differsByLine(record: unknown, amountOf: (record: unknown) => unknown): boolean {
  const lines = isRecord(record) ? record[LINES_FIELD] : undefined;
  // A table's first line is the record's own row, which is not so of a JSON record's list.
  const amounts = Array.isArray(lines) ? lines.flatMap((line) => amountOf(line) ?? []) : [];
  return amounts[0] === amountOf(record) && amounts.some((each) => canonical(each) !== canonical(amounts[0]));
}

async function read(
  file: RecordFile,
  side: Side,
  into: { join: KeyJoin; comparer: Comparer },
  options: FileComparison,
) {
  const { join, comparer } = into;
  const key = fieldOf(options.key ?? 'id');
  const keyOf = key[side];
  const end = side === 'left' ? 'source' : 'destination';
  let unseen = [options.amount ?? [], options.compare ?? []].flat().map(fieldOf);
  const amount = options.amount === undefined ? undefined : fieldOf(options.amount);
  let example: unknown;
  for await (const { records, lines } of file.pages(options.signal)) {
    for (let at = 0; at < records.length; at++) {
      const record = records[at];
      const found = toKey(keyOf(record));
      if (found === undefined) {
        const columns = clip(columnsOf(record).join(', '), 300);
        throw new RefloatError(
          'no_key',
          say('reconcile.fileNoKey', { place: file.place(lines[at]), key: key[`${side}Name`] }),
          {
            hint: say('reconcile.fileNoKeyHint', { columns }),
          },
        );
      }
      if (amount && differsByLine(record, amount[side])) {
        const about = { place: file.place(lines[at]), field: amount[`${side}Name`] };
        throw new RefloatError('ambiguous_file', say('reconcile.amountByLine', about));
      }
      join.add(side, asItLooks(found), comparer.pack(side, record) as string);
    }
    example ??= records[0];
    unseen = unseen.filter((field) => records.every((record) => field[side](record) === undefined));
    comparer.read[end] += records.length;
    options.onProgress?.({ stage: end, records: comparer.read[end] });
  }
  const name = unseen[0]?.[`${side}Name`];
  if (name !== undefined && example !== undefined) {
    throw new RefloatError('unknown_field', say('reconcile.fileNoField', { file: file.place(), field: name }), {
      hint: suggest(name, columnsOf(example)),
    });
  }
}

/** Compares two exported files by key. It needs no config and no store, and throws if either cannot be read whole. */
export async function compareFiles(first: string, second: string, options: FileComparison): Promise<ComparedFiles> {
  const [source, destination] = options.names ?? [first, second];
  const onlyInSource = say('difference.onlyIn', { file: source });
  const onlyInDestination = say('difference.onlyIn', { file: destination });
  const listed: Difference[] = [];
  const hand = (differences: Difference[]) => {
    listed.push(...differences.sort(byKey).slice(0, MOST_LISTED - listed.length));
    options.onDifferences?.(differences);
  };
  const { amount, compare = [], zone, signal } = options;
  const fields = [...new Set([amount ?? [], compare].flat())].map(fieldOf);
  const comparer = new Comparer({ fields, hasAmount: amount !== undefined, skipsAbsent: false, zone });
  // Grouping the destination's rows would hide a record that is there twice.
  const formats = { left: options.format, right: { ...options.format, groupBy: undefined } };
  const open = (path: string, side: Side) =>
    openRecordFile(path, { ...formats[side], keyFields: [fieldOf(options.key ?? 'id')[`${side}Name`]] }, signal);
  const join = new KeyJoin();
  try {
    await read(await open(first, 'left'), 'left', { join, comparer }, options);
    if (comparer.read.source === 0)
      throw new RefloatError('empty_source', say('reconcile.fileEmpty', { file: source }));
    await read(await open(second, 'right'), 'right', { join, comparer }, options);

    for await (const page of join.groups()) {
      signal?.throwIfAborted();
      for (const group of page) {
        const { key, left, right } = group;
        comparer.addAmounts('left', key, left);
        comparer.addAmounts('right', key, right);
        if (right.length === 0) comparer.differ('missing', group, onlyInSource);
        else if (left.length === 0) comparer.differ('unexpected', group, onlyInDestination);
        else if (left.length + right.length > 2) {
          comparer.differ(
            'duplicated',
            group,
            say('difference.copiesInFiles', {
              source,
              inSource: left.length,
              destination,
              inDestination: right.length,
            }),
          );
        } else if (comparer.differingFields(group).length > 0) await comparer.mismatch(group);
        else comparer.counts.matched++;
      }
      const differences = comparer.take(1000);
      if (differences.length > 0) hand(differences);
    }
    hand(comparer.take());
    return { ...comparer.result(), differences: listed };
  } finally {
    join.close();
  }
}
