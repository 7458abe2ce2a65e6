import { clip } from '../../core/key.ts';
import { say, type Sentence } from '../../core/sentences/index.ts';
import type { EquivalenceAudit, RowDifference } from './equivalence.ts';

const shown = (value: string) => (value === '' ? 'NULL' : clip(value, 80));

/** An equivalence audit's result in one sentence. */
export function describeEquivalence({ equivalent, columns, counts }: EquivalenceAudit): Sentence {
  if (equivalent) return say('audit.equivalent', { rows: counts.same });
  const named = (names: string[]) => ({ columns: names.map((name) => say('audit.column', { name })) });
  const differences = [
    columns.onlyOriginal.length > 0 && say('audit.columnsOfOriginal', named(columns.onlyOriginal)),
    columns.onlyRewrite.length > 0 && say('audit.columnsOfRewrite', named(columns.onlyRewrite)),
    counts.onlyOriginal > 0 && say('audit.rowsOfOriginal', { rows: counts.onlyOriginal }),
    counts.onlyRewrite > 0 && say('audit.rowsOfRewrite', { rows: counts.onlyRewrite }),
    counts.different > 0 && say('audit.rowsDifferent', { rows: counts.different }),
    counts.same > 0 && say('audit.rowsSame', { rows: counts.same }),
  ];
  return say('audit.differs', { differences: differences.filter((each) => each !== false) });
}

export const describeRow = ({ row }: RowDifference): string => row.map(shown).join(' / ');

/** For the command line's table. */
export function describeDifference({ kind, fields }: RowDifference): string {
  if (kind !== 'different') return `only in the ${kind === 'onlyOriginal' ? 'original' : 'rewrite'}`;
  return fields
    .map(
      ({ field, original, rewrite }) =>
        `${field}: ${shown(original)} in the original, ${shown(rewrite)} in the rewrite`,
    )
    .join('; ');
}
