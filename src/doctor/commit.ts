import { RefloatError } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { currentCommit, git } from '../io/git.ts';

const COMMIT_ID = /^[\da-f]{4,64}$/i;

export const shortCommit = (commit: string) => commit.slice(0, 10);

export function checkCommitId(required: string): void {
  if (COMMIT_ID.test(required)) return;
  throw new RefloatError('invalid_commit', say('error.invalidCommit', { given: required }), {
    hint: say('error.invalidCommit.hint'),
  });
}

/** Some code, under the name that a sentence starts with, and the commit that it is at. */
interface Build {
  code: Text;
  commit: string | undefined;
}

/** Why the build cannot be shown to contain `required`, going by the history in `dir`. Undefined if it does. */
async function lackOf(dir: string, required: string, { code, commit }: Build) {
  const wanted = shortCommit(required);
  if (commit === undefined)
    return { evidence: say('health.commitUnknown', { code, wanted }), advice: say('health.commitUnknown.advice') };
  if (commit.toLowerCase().startsWith(required.toLowerCase())) return undefined;
  try {
    await git(dir, 'merge-base', '--is-ancestor', '--', required, commit);
    return undefined;
  } catch (error) {
    const at = { code, commit: shortCommit(commit), wanted };
    return (error as { code?: unknown }).code === 1
      ? { evidence: say('health.commitMissing', at), advice: say('health.commitMissing.advice', { wanted }) }
      : { evidence: say('health.commitUnclear', at), advice: say('health.commitUnclear.advice', { dir }) };
  }
}

export async function commitFindings(dir: string, required: string, build: Build): Promise<Finding[]> {
  const lack = await lackOf(dir, required, build);
  if (!lack) return [];
  return [{ code: 'missing-commit', severity: 'critical', flow: null, subject: build.commit ?? 'unknown', ...lack }];
}

/** Tests a checkout before a deploy. It gives no finding if the code in `dir` contains the commit. */
export async function checkCommit(dir: string, required: string): Promise<Finding[]> {
  checkCommitId(required);
  return commitFindings(dir, required, { code: say('health.checkout'), commit: await currentCommit(dir) });
}
