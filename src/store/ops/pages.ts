import type { Tx } from '../tx.ts';

const PAGE_BYTES = 16 * 1024 * 1024;

/** How many rows of these sizes to hold in memory at once. The first always fits. */
export function countWithinBytes(sizes: (number | null)[]): number {
  let count = 0;
  for (let bytes = 0; count < sizes.length && bytes < PAGE_BYTES; count++) bytes += sizes[count] ?? 0;
  return count;
}

/** The ids in their order, in runs whose payloads can be held in memory at once. */
export async function payloadPages(tx: Tx, ids: number[]): Promise<number[][]> {
  const sql = `select j.id, coalesce(octet_length(j.body), octet_length(j.bytes), 0) + coalesce(octet_length(e.body), 0)
    from jobs j left join edits e on e.job = j.id where j.id = any(?)`;
  const sizes = new Map(await tx.tuples<[id: number, size: number]>(sql, ids));
  const pages: number[][] = [];
  for (const left = [...ids]; left.length > 0;) {
    pages.push(left.splice(0, countWithinBytes(left.map((id) => sizes.get(id) ?? 0))));
  }
  return pages;
}
