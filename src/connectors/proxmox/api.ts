import type { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import type { HttpClient, HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { below } from '../../io/service-api.ts';

function refusal(reply: HttpReply): RefloatError {
  // Older releases put the reason in the status line only.
  const body = reply.headers['content-type']?.includes('json') && reply.body.length > 0 ? reply.json() : undefined;
  const words = isRecord(body) && typeof body.message === 'string' ? body.message : reply.statusText;
  return new RefloatError(
    'proxmox_refused',
    say('guard.proxmoxAnswered', { status: reply.status, words: clip(words.trim(), 300) }),
  );
}

/** Calls the API: a GET, or a POST if there is a form. */
export function proxmoxApi(http: HttpClient, base: string, token: string) {
  const root = base.replace(/\/api2\/json\/?$/, '');
  const authorization = `PVEAPIToken=${token}`;

  return async <T>(path: string, data: z.ZodType<T>, call: Call, form?: Record<string, string>): Promise<T> => {
    const url = new URL(path, below(root, 'api2/json/'));
    const headers = { authorization, ...(form && { 'content-type': 'application/x-www-form-urlencoded' }) };
    const reply = await http.request({ url, headers, body: form && new URLSearchParams(form).toString() }, call);
    if (reply.status !== 200) throw refusal(reply);
    const body = reply.json();
    const parsed = data.safeParse(isRecord(body) ? body.data : undefined);
    if (!parsed.success) throw new RefloatError('unreadable_reply', say('guard.notProxmox', { path }));
    return parsed.data;
  };
}
