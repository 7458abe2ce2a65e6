import { isRecord } from '../core/json.ts';
import type { HttpReply } from '../core/ports/http.ts';

export interface PartialSuccess {
  rejected: number;
  message: string;
}

const VARINT = 0;
const DELIMITED = 2;

/** A protobuf message's fields by number, as far as they are integers, texts or messages. */
function fieldsOf(bytes: Buffer): Map<number, number | Buffer> {
  const fields = new Map<number, number | Buffer>();
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) value += ((byte = bytes[at++] ?? 0) & 0x7f) * scale;
    return value;
  };
  while (at < bytes.length) {
    const tag = varint();
    if (tag % 8 === VARINT) fields.set(tag >> 3, varint());
    else if (tag % 8 === DELIMITED) fields.set(tag >> 3, ((length) => bytes.subarray(at, (at += length)))(varint()));
    else break;
  }
  return fields;
}

function fromProtobuf(body: Buffer): PartialSuccess | undefined {
  const partial = fieldsOf(body).get(1);
  if (!Buffer.isBuffer(partial)) return undefined;
  const fields = fieldsOf(partial);
  return { rejected: Number(fields.get(1) ?? 0), message: String(fields.get(2) ?? '') };
}

function fromJson(reply: HttpReply): PartialSuccess | undefined {
  let answer: unknown;
  try {
    answer = reply.json();
  } catch {
    return undefined;
  }
  if (!isRecord(answer) || !isRecord(answer.partialSuccess)) return undefined;
  const { rejectedDataPoints, rejectedLogRecords, rejectedSpans, errorMessage } = answer.partialSuccess;
  return {
    rejected: Number(rejectedDataPoints ?? rejectedLogRecords ?? rejectedSpans ?? 0),
    message: typeof errorMessage === 'string' ? errorMessage : '',
  };
}

/** What a 200 says was left out. */
export function partialSuccessOf(reply: HttpReply): PartialSuccess | undefined {
  return reply.headers['content-type']?.includes('json') ? fromJson(reply) : fromProtobuf(reply.body);
}

/** A `google.rpc.Status` that holds only a message, cut so that each of its bytes is ASCII. */
export function protobufStatus(message: string): string {
  const text = message.replace(/[^ -~]/g, '?').slice(0, 127);
  return `\x12${String.fromCharCode(text.length)}${text}`;
}
