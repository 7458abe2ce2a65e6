import type { z } from 'zod';
import type { OptionPath } from '../core/errors.ts';
import { toWholeKey } from '../core/key.ts';
import type { Flow, WhenGone } from '../engine/model.ts';
import { type flowSchema, mistake } from './schemas.ts';

type Given = NonNullable<z.output<typeof flowSchema>['whenGone']>;

export function whenGoneOf(flow: Flow, { transform, atMost, every }: Given, path: OptionPath): WhenGone {
  const { source, destination, key } = flow;
  if (flow.policy.mode !== 'latest') throw mistake(path, 'This applies only in `mode: latest`.');
  if (!source?.reader || source.reader.historyMs !== undefined)
    throw mistake(
      path,
      'Only a list of every record can show that one has gone.',
      "Give the flow's source such a `list`.",
    );
  const limits = { atMost, everyMs: every };
  if (transform) {
    const usesLookups = transform.code !== undefined || transform.paths.some(([root]) => root === 'lookups');
    return { ...limits, transform, usesLookups };
  }
  const { withdrawal } = destination.connector;
  if (!withdrawal || typeof key !== 'function') {
    const hint = `Say what to send, such as transform: '{ "sku": body.sku, "stock": 0 }'.`;
    throw mistake(path, `"${destination.name}" has no way of its own to withdraw a record.`, hint);
  }
  return {
    ...limits,
    ...withdrawal,
    transform: async (scope) => withdrawal.payload(toWholeKey(await key(scope)) ?? ''),
    usesLookups: false,
  };
}
