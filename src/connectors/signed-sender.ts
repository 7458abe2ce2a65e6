// The verifier for senders that put an HMAC in a header. Each of them describes its scheme, and adds what is its own.
import type { Body } from '../core/body.ts';
import { type AuthenticEvent, eventMaker, headerOf } from '../core/event-headers.ts';
import { isRecord } from '../core/json.ts';
import { readPayload } from '../core/payload.ts';
import type { Incoming, Sender, Verification } from '../core/ports/sender.ts';
import { say } from '../core/sentences/index.ts';
import {
  MISMATCH,
  type Scheme,
  forged,
  isSigned,
  labelledItems,
  refuseAge,
  signedTime,
  textKey,
  unsigned,
} from '../core/signature.ts';

/** The text that a signature covers: `lead`, then `body`. */
export interface Signed {
  lead?: string;
  body: Body;
  algorithm?: string;
}

export interface Signing {
  /** As the sender spells it. */
  header: string;
  encoding: Scheme['encoding'];
  /** What stands before each signature in the header, such as `v1=`. */
  label?: string;
  /** Between the header's items. The default is a comma. */
  separator?: string;
  /** Where the time of signing is: an item of the same header, or a header of its own. */
  time?: { label: string } | { header: string };
  /** Each text that may have been signed. The default is the body. */
  signed?(request: Incoming, time: string): Signed[];
  /** The refusal, where more than the secret and the body can be wrong. */
  mismatch?(): Verification;
}

interface Description extends Omit<Sender, 'verify'> {
  signing: Signing;
  isEventHeader?: (name: string) => boolean;
  /** Answers a request that by design has no signature. Undefined goes on to the signature. */
  beforeSignature?: (request: Incoming) => Verification | undefined;
  /** Sees only what is authentic, and may find that it is a handshake. */
  afterSignature?: (event: AuthenticEvent, request: Incoming) => Verification;
}

interface Options {
  secret: string[];
  headers: string[];
  tolerance?: number;
}

export function signedSender(options: Options, description: Description): Sender {
  const { signing, isEventHeader, beforeSignature, afterSignature, ...facts } = description;
  const { encoding, label = '', separator = ',', time } = signing;
  const headerName = signing.header.toLowerCase();
  // These secrets are copied from the sender's page, often with a space or a line break.
  const keys = options.secret.map((secret) => textKey(secret.trim()));
  const toEvent = eventMaker({ extra: options.headers, isEventHeader });

  function timeIn(request: Incoming, header: string): string {
    if (!time) return '';
    if ('label' in time) return labelledItems(header, separator, time.label)[0] ?? '';
    return headerOf(request, time.header.toLowerCase()) ?? '';
  }

  function refusalOf(request: Incoming, now: number): Verification | undefined {
    const header = headerOf(request, headerName);
    if (!header) return unsigned(signing.header);
    const signatures = labelledItems(header, separator, label);
    if (signatures.length === 0) return forged(say('forged.noPart', { header: signing.header, label: String(label) }));
    const timestamp = timeIn(request, header);
    const signedAt = signedTime(timestamp);
    if (time && signedAt === undefined) {
      return 'label' in time
        ? forged(say('forged.noTimePart', { header: signing.header, label: time.label }))
        : forged(say('forged.noTime', { header: time.header }));
    }
    const texts = signing.signed?.(request, timestamp) ?? [{ body: request.body }];
    const matches = ({ lead, body, algorithm }: Signed) =>
      isSigned({ keys, encoding, algorithm }, signatures, body, lead);
    if (!texts.some(matches)) return signing.mismatch?.() ?? MISMATCH;
    // Like the senders' own libraries, this refuses old signatures but not early ones.
    return signedAt === undefined ? undefined : refuseAge(Math.max(0, now - signedAt), options.tolerance ?? 0);
  }

  return {
    ...facts,
    verify(request, now) {
      const answered = beforeSignature?.(request) ?? refusalOf(request, now);
      if (answered) return answered;
      const event = toEvent(request);
      return afterSignature?.(event, request) ?? event;
    },
  };
}

/** The fields of an event. One that cannot be read has none here, and goes on to become a dead letter. */
export function fieldsOf({ body, headers }: AuthenticEvent): Record<string, unknown> {
  try {
    const payload = readPayload(body, headers);
    return isRecord(payload) ? payload : {};
  } catch {
    return {};
  }
}

export function echo(challenge: string): Verification {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  return { kind: 'handshake', body: challenge, headers };
}

/** A copy of `record` for each item of its list `field`, with that item alone. `partsOf` takes an item further apart. */
export function oneForEach(record: unknown, field: string, partsOf = (item: unknown): unknown[] => [item]): unknown[] {
  if (!isRecord(record)) return [record];
  const items = record[field];
  if (!Array.isArray(items) || items.length === 0) return [record];
  return items.flatMap((item) => partsOf(item)).map((part) => ({ ...record, [field]: [part] }));
}
