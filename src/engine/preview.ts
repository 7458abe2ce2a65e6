// A job's first attempt, up to the point where it would be sent.
import { type Body, bodySize, type Headers } from '../core/body.ts';
import { CONCEALED } from '../core/concealer.ts';
import type { Entry } from '../core/job.ts';
import { stringifyJson } from '../core/json.ts';
import { EventScope } from '../core/payload.ts';
import type { HttpRequest } from '../core/ports/http.ts';
import { Attempt } from './delivery/attempt.ts';
import { outgoingPayload } from './delivery/outgoing.ts';
import { readFor } from './delivery/preparation.ts';
import type { Engine, Flow, JobCall } from './model.ts';

export interface Preview {
  /** The payload after the transform, as the destination's connector is handed it. */
  body: Body;
  headers: Readonly<Headers>;
  /** Only where the connector makes one request of it. */
  request: HttpRequest | undefined;
}

class UnsentAttempt extends Attempt {
  readonly #publicUrl: string;

  constructor({ publicUrl }: Engine, flow: Flow, { key, body, headers }: Entry, id: number) {
    const claim = { id, flow: flow.name, key, body, size: bodySize(body), headers: headers ?? null };
    super({ ...claim, lane: null, progress: null }, flow, 0, undefined);
    this.#publicUrl = publicUrl;
  }

  override get callbackUrl(): string | undefined {
    return this.definition.destination.hasCallback ? `${this.#publicUrl}/callbacks/${CONCEALED}` : undefined;
  }
}

/** Throws what would make the job a dead letter before it is sent. It reads look-ups, and writes nothing. */
export async function previewOf(engine: Engine, flow: Flow, entry: Entry, id = 0): Promise<Preview> {
  const attempt = new UnsentAttempt(engine, flow, entry, id);
  if (flow.transform) {
    const scope = new EventScope(attempt.body, attempt.headers);
    const build = (call: JobCall) => outgoingPayload(engine, flow, scope, call);
    attempt.replaceBody(
      stringifyJson(await ((flow.lookups ?? flow.after) ? readFor(engine, attempt, build) : build(attempt))),
    );
  }
  const { connector } = flow.destination;
  await flow.validate?.(attempt.payload());
  // A sales channel reads the payload as a product here, as it does before it sends.
  connector.comparable?.(attempt.payload());
  return { body: attempt.body, headers: attempt.headers, request: await connector.preview?.(attempt) };
}
