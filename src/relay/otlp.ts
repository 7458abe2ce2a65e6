import { bodyText } from '../core/body.ts';
import { isRecord } from '../core/json.ts';
import type { HttpReply } from '../core/ports/http.ts';
import { numberOf, partsOf } from './protobuf.ts';

export interface PartialSuccess {
  rejected: number;
  message: string;
}

function fromProtobuf(body: Buffer): PartialSuccess | undefined {
  const [partial] = partsOf(body, 1);
  return partial && { rejected: numberOf(partial, 1), message: bodyText(partsOf(partial, 2)[0] ?? '') };
}

function fromJson(answer: unknown): PartialSuccess | undefined {
  if (!isRecord(answer) || !isRecord(answer.partialSuccess)) return undefined;
  const { rejectedDataPoints, rejectedLogRecords, rejectedSpans, errorMessage } = answer.partialSuccess;
  return {
    rejected: Number(rejectedDataPoints ?? rejectedLogRecords ?? rejectedSpans ?? 0),
    message: typeof errorMessage === 'string' ? errorMessage : '',
  };
}

/** What a 200 says was left out. */
export function partialSuccessOf(reply: HttpReply): PartialSuccess | undefined {
  try {
    return reply.headers['content-type']?.includes('json') ? fromJson(reply.json()) : fromProtobuf(reply.body);
  } catch {
    // Some back ends answer with nothing, or with a word of their own.
    return undefined;
  }
}

/** A `google.rpc.Status` that holds only a message, cut so that each of its bytes is ASCII. */
export function protobufStatus(message: string): string {
  const text = message.replace(/[^ -~]/g, '?').slice(0, 127);
  return `\x12${String.fromCharCode(text.length)}${text}`;
}
