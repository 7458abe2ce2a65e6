import { z } from 'zod';
import { RefloatError } from '../../../core/errors.ts';
import { say } from '../../../core/sentences/index.ts';
import { suggestion } from '../../../core/suggest.ts';
import type { ServerContext } from '../../context.ts';
import { configCheck, equivalenceAudit, queryAudit } from '../shapes/checks.ts';
import { answers, listOf, text } from '../shapes/common.ts';
import { type Api, commit, name, whileAwaited } from './common.ts';

const tags = ['Checks'];
const ofAudit = z.object({ audit: name });

/** No request brings SQL, an address or a path: even a read-only query can read the files of a database's host. */
export function checkRoutes(api: Api, { doctor: { audits }, check }: ServerContext): void {
  function auditNamed({ audit }: z.output<typeof ofAudit>) {
    const found = audits.get(audit);
    if (found) return found;
    const hint = audits.size > 0 ? suggestion(audit, [...audits.keys()]) : say('error.unknownAudit.hint');
    throw new RefloatError('unknown_audit', say('error.unknownAudit', { name: audit }), { hint });
  }

  api.post(
    '/api/check',
    {
      schema: {
        tags,
        summary: 'Check the config file as it is now, which may not be as it was loaded',
        body: z.strictObject({ connect: z.boolean().optional(), requireCommit: commit.optional() }),
        response: answers(configCheck),
      },
    },
    ({ body }) => {
      if (check) return check(body);
      throw new RefloatError('no_config', say('error.noConfig'), { hint: say('error.noConfig.hint') });
    },
  );

  api.get('/api/audits', { schema: { tags, summary: "The config's audits", response: answers(listOf(text)) } }, () => ({
    items: [...audits.keys()],
  }));

  api.post(
    '/api/audits/:audit/equivalence',
    {
      schema: {
        tags,
        summary: 'Compare the rows of its original with those of its rewrite',
        params: ofAudit,
        response: answers(equivalenceAudit),
      },
    },
    ({ params }, reply) => auditNamed(params).equivalence(whileAwaited(reply)),
  );

  api.post(
    '/api/audits/:audit/query',
    {
      schema: {
        tags,
        summary: 'Time one of its two queries, and read its plan',
        params: ofAudit,
        body: z.strictObject({ side: z.enum(['original', 'rewrite']) }),
        response: answers(queryAudit),
      },
    },
    ({ params, body }, reply) => auditNamed(params).query(body.side, whileAwaited(reply)),
  );
}
