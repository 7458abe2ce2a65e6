import type { ReactNode } from 'react';
import { ApiError, isPassing } from '../api.ts';
import type { Pages } from '../reading.ts';
import { t } from '../words.ts';
import { Prose } from './layout.tsx';

export function Failure({ error }: { error: Error | null }) {
  if (!error) return null;
  const hint = error instanceof ApiError && error.problem.hint;
  return (
    <div className="notice bad" role="alert">
      <strong>
        <Prose>{error.message}</Prose>
      </strong>
      {hint && (
        <div>
          <Prose>{hint}</Prose>
        </div>
      )}
    </div>
  );
}

interface Reading<Answer> {
  data: Answer | undefined;
  error: Error | null;
}

export function Loaded<Answer>({ from, children }: { from: Reading<Answer>; children: (data: Answer) => ReactNode }) {
  // What could not be renewed stays up, under the notice of its age. What is refused or gone does not.
  if (from.error && !isPassing(from.error)) return <Failure error={from.error} />;
  if (from.data !== undefined) return children(from.data);
  if (from.error) return <Failure error={from.error} />;
  return <div className="card skeleton" role="status" aria-label={t('console.loading')} />;
}

/** A list that grows by cursor. A text search can come back empty and still have further to look. */
export function PagedList<Item>(props: { from: Pages<Item>; empty: ReactNode; row: (item: Item) => ReactNode }) {
  const { items, error, hasNextPage, isFetchingNextPage, fetchNextPage } = props.from;
  return (
    <Loaded from={{ data: items, error }}>
      {(found) => (
        <>
          {found.length > 0 && <ul className="card rows">{found.map(props.row)}</ul>}
          {found.length === 0 && (hasNextPage ? <p className="muted">{t('console.nothingSoFar')}</p> : props.empty)}
          {hasNextPage && (
            <button className="more" aria-busy={isFetchingNextPage} onClick={() => void fetchNextPage()}>
              {found.length > 0 ? t('flows.showMore') : t('console.searchFurtherBack')}
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
