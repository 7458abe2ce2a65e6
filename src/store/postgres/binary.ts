import type { ColumnType, Value } from '../tables.ts';

const OIDS: Record<ColumnType, number> = { int8: 20, float8: 701, text: 25, bytea: 17 };
const HEADER_BYTES = 20;

function sizeOf(value: Value): number {
  if (value === null) return 0;
  return typeof value === 'number' ? 8 : typeof value === 'string' ? Buffer.byteLength(value) : value.length;
}

/**
 * Every `step`th value from `start`, as a PostgreSQL array in binary form. `pg` would send an array as text,
 * which both ends must then escape and scan.
 */
export function binaryArray(type: ColumnType, values: readonly Value[], start = 0, step = 1): Buffer {
  let bytes = HEADER_BYTES;
  let count = 0;
  for (let at = start; at < values.length; at += step, count++) bytes += 4 + sizeOf(values[at] ?? null);

  const buffer = Buffer.allocUnsafe(bytes);
  // One dimension, may hold nulls, the element type, the length, and the first index.
  [1, 1, OIDS[type], count, 1].forEach((field, at) => buffer.writeInt32BE(field, at * 4));
  let offset = HEADER_BYTES;
  for (let at = start; at < values.length; at += step) {
    const value = values[at] ?? null;
    let length = 8;
    if (value === null) {
      length = -1;
    } else if (typeof value === 'string') {
      length = buffer.write(value, offset + 4);
    } else if (typeof value !== 'number') {
      buffer.set(value, offset + 4);
      length = value.length;
    } else if (type === 'float8') {
      buffer.writeDoubleBE(value, offset + 4);
    } else {
      buffer.writeInt32BE(Math.floor(value / 2 ** 32), offset + 4);
      buffer.writeUInt32BE(value >>> 0, offset + 8);
    }
    buffer.writeInt32BE(length, offset);
    offset += 4 + Math.max(0, length);
  }
  return buffer;
}
