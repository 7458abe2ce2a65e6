export const VARINT = 0;
export const DELIMITED = 2;
const FIXED_64 = 1;
const FIXED_32 = 5;

/** The first byte or two of a field. */
export const tagOf = (field: number, type: number): number => field * 8 + type;

/** Walks the fields of a protobuf message without copying them. It throws where they make no sense. */
export class ProtobufReader {
  readonly bytes: Uint8Array;
  at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  /** Exact up to 2^53. */
  varint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) throw new RangeError('The message is cut short.');
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  /** Steps into a text or a message, and says where it ends. */
  enter(): number {
    const end = this.varint() + this.at;
    if (!(end <= this.bytes.length)) throw new RangeError('The message is cut short.');
    return end;
  }

  /** Steps over the value of the field whose tag was just read. */
  skip(tag: number): void {
    const type = tag % 8;
    if (type === VARINT) this.varint();
    else if (type === DELIMITED) this.at = this.enter();
    else if (type === FIXED_64) this.at += 8;
    else if (type === FIXED_32) this.at += 4;
    else throw new RangeError('This is not protobuf.');
  }

  /** Steps to the next value with this tag before `end`, if there is one. */
  seek(tag: number, end = this.bytes.length): boolean {
    while (this.at < end) {
      const found = this.varint();
      if (found === tag) return true;
      this.skip(found);
    }
    return false;
  }
}

/** Each text or message in this field of a message. */
export function partsOf(message: Uint8Array, field: number): Uint8Array[] {
  const reader = new ProtobufReader(message);
  const parts: Uint8Array[] = [];
  while (reader.seek(tagOf(field, DELIMITED))) {
    const end = reader.enter();
    parts.push(message.subarray(reader.at, end));
    reader.at = end;
  }
  return parts;
}

/** The whole number in this field of a message. */
export function numberOf(message: Uint8Array, field: number): number {
  const reader = new ProtobufReader(message);
  return reader.seek(tagOf(field, VARINT)) ? reader.varint() : 0;
}
