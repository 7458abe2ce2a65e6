import { clip } from '../../core/key.ts';
import { plural } from '../../core/units.ts';
import type { EquivalenceAudit, RowDifference } from './equivalence.ts';

const shown = (value: string) => (value === '' ? 'NULL' : clip(value, 80));

/** An equivalence audit's result in one sentence. */
export function describeEquivalence({ equivalent, columns, counts }: EquivalenceAudit): string {
  if (equivalent) return `The rewrite gives the same ${plural(counts.same, 'row')} as the original.`;
  const differences = [
    columns.onlyOriginal.length > 0 &&
      `only the original has ${columns.onlyOriginal.map((name) => `the column ${name}`).join(', ')}`,
    columns.onlyRewrite.length > 0 &&
      `only the rewrite has ${columns.onlyRewrite.map((name) => `the column ${name}`).join(', ')}`,
    counts.onlyOriginal > 0 && `${plural(counts.onlyOriginal, 'row')} only in the original`,
    counts.onlyRewrite > 0 && `${plural(counts.onlyRewrite, 'row')} only in the rewrite`,
    counts.different > 0 && `${plural(counts.different, 'row')} with other values`,
    counts.same > 0 && `${plural(counts.same, 'row')} the same`,
  ];
  return `The rewrite differs from the original: ${differences.filter(Boolean).join(', ')}.`;
}

export const describeRow = ({ row }: RowDifference): string => row.map(shown).join(' / ');

export function describeDifference({ kind, fields }: RowDifference): string {
  if (kind !== 'different') return `only in the ${kind === 'onlyOriginal' ? 'original' : 'rewrite'}`;
  return fields
    .map(
      ({ field, original, rewrite }) =>
        `${field}: ${shown(original)} in the original, ${shown(rewrite)} in the rewrite`,
    )
    .join('; ');
}
