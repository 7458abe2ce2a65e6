import { RefloatError } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { currentCommit, git } from '../io/git.ts';

const COMMIT_ID = /^[\da-f]{4,64}$/i;

export const shortCommit = (commit: string) => commit.slice(0, 10);

export function checkCommitId(required: string): void {
  if (COMMIT_ID.test(required)) return;
  throw new RefloatError('invalid_commit', `"${required}" is not a commit id.`, { hint: 'Give one such as 9a6959a.' });
}

/** Why `commit` cannot be shown to contain `required`, going by the history in `dir`. Undefined if it does. */
async function lackOf(dir: string, required: string, commit: string | undefined) {
  const wanted = shortCommit(required);
  if (commit === undefined) {
    const advice = 'Keep the config in a git checkout, or set REFLOAT_COMMIT when the image is built.';
    return { evidence: `is at no known commit, so it may lack ${wanted}`, advice };
  }
  if (commit.toLowerCase().startsWith(required.toLowerCase())) return undefined;
  const at = `is at ${shortCommit(commit)}`;
  try {
    await git(dir, 'merge-base', '--is-ancestor', '--', required, commit);
    return undefined;
  } catch (error) {
    if ((error as { code?: unknown }).code === 1)
      return {
        evidence: `${at}, which does not contain ${wanted}`,
        advice: `Merge ${wanted}, then deploy and restart.`,
      };
    const advice = `Check the id, and fetch the whole history in ${dir}.`;
    return { evidence: `${at}, and git cannot compare that with ${wanted} here`, advice };
  }
}

/** `who` starts the sentence, such as "The checkout". */
export async function commitFindings(
  dir: string,
  required: string,
  { who, commit }: { who: string; commit: string | undefined },
): Promise<Finding[]> {
  const lack = await lackOf(dir, required, commit);
  if (!lack) return [];
  const about = { code: 'missing-commit', severity: 'critical', flow: null, subject: commit ?? 'unknown' } as const;
  return [{ ...about, evidence: `${who} ${lack.evidence}.`, advice: lack.advice }];
}

/** Tests a checkout before a deploy. It gives no finding if the code in `dir` contains the commit. */
export async function checkCommit(dir: string, required: string): Promise<Finding[]> {
  checkCommitId(required);
  return commitFindings(dir, required, { who: 'The checkout', commit: await currentCommit(dir) });
}
