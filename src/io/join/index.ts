import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Extent, SpillFile } from './spill.ts';

export type Side = 'left' | 'right';

/** One key, with each side's values in the order in which they were added. */
export interface Joined {
  key: string;
  left: string[];
  right: string[];
}

/** Entries are spread by key over this many parts, and only one part at a time is read back into memory. */
const PART_BITS = 8;
const BUFFER_BYTES = 64 * 1024;
const GROUPS_PER_PAGE = 1000;

// An entry is three 32-bit words (the key's hash, its length, the value's length doubled plus the side), then both texts.
const HEADER_BYTES = 12;

interface Part {
  buffer: Buffer;
  view: DataView;
  used: number;
  entries: number;
  spilled: Extent[];
}

const viewOf = (buffer: Buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);

function hashOf(key: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 13);
}

/** Writes UTF-8 and gives its length. Short ASCII is copied here, which costs less than a call into Node. */
function put(buffer: Buffer, offset: number, text: string): number {
  if (text.length > 40) return buffer.write(text, offset);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x7f) return buffer.write(text, offset);
    buffer[offset + at] = code;
  }
  return text.length;
}

function sameBytes(bytes: Buffer, a: number, b: number, length: number): boolean {
  for (let at = 0; at < length; at++) if (bytes[a + at] !== bytes[b + at]) return false;
  return true;
}

/** Groups the entries of one part. It works on the bytes, so that only what is handed out becomes a string. */
function* groupsIn(bytes: Buffer, entries: number): Generator<Joined[]> {
  const view = viewOf(bytes);
  const keyLength = (start: number) => view.getUint32(start + 4, true);
  const mask = 2 ** Math.ceil(Math.log2(entries * 2)) - 1;
  // Entries count from 1, so that 0 is "none". A cell holds the latest entry of its key.
  const cells = new Int32Array(mask + 1);
  const starts = new Uint32Array(entries + 1);
  const nexts = new Int32Array(entries + 1);
  const firsts: number[] = [];

  for (let entry = 1, start = 0; entry <= entries; entry++) {
    const hash = view.getInt32(start, true);
    const length = keyLength(start);
    let cell = hash & mask;
    for (; cells[cell] !== 0; cell = (cell + 1) & mask) {
      const other = starts[cells[cell] as number] as number;
      const mayMatch = view.getInt32(other, true) === hash && keyLength(other) === length;
      if (mayMatch && sameBytes(bytes, start + HEADER_BYTES, other + HEADER_BYTES, length)) break;
    }
    if (cells[cell] === 0) firsts.push(entry);
    else nexts[cells[cell] as number] = entry;
    cells[cell] = entry;
    starts[entry] = start;
    start += HEADER_BYTES + length + (view.getUint32(start + 8, true) >>> 1);
  }

  function groupFrom(first: number): Joined {
    const keyAt = (starts[first] as number) + HEADER_BYTES;
    const length = keyLength(keyAt - HEADER_BYTES);
    const group: Joined = { key: bytes.toString('utf8', keyAt, keyAt + length), left: [], right: [] };
    let value = '';
    let valueAt = 0;
    let valueLength = 0;
    for (let entry = first; entry !== 0; entry = nexts[entry] as number) {
      const start = starts[entry] as number;
      const word = view.getUint32(start + 8, true);
      const at = start + HEADER_BYTES + length;
      if (word >>> 1 !== valueLength || !sameBytes(bytes, at, valueAt, valueLength)) {
        valueAt = at;
        valueLength = word >>> 1;
        value = bytes.toString('utf8', at, at + valueLength);
      }
      const side = word & 1 ? 'right' : 'left';
      // Pushing onto an empty array would reserve room for many more.
      if (group[side].length === 0) group[side] = [value];
      else group[side].push(value);
    }
    return group;
  }

  for (let at = 0; at < firsts.length; at += GROUPS_PER_PAGE)
    yield firsts.slice(at, at + GROUPS_PER_PAGE).map(groupFrom);
}

/**
 * Joins two streams by key in little memory. Small inputs stay in memory, and large ones go to a temporary file.
 *
 * @example
 * const join = new KeyJoin();
 * join.add('left', '501', '10.5');
 * for await (const page of join.groups()) console.log(page); // [{ key: '501', left: ['10.5'], right: [] }]
 */
export class KeyJoin {
  #parts: (Part | undefined)[] = Array.from({ length: 2 ** PART_BITS });
  readonly #spill = new SpillFile();

  get spilledBytes(): number {
    return this.#spill.size;
  }

  /** The sides may come in any order, or mixed. */
  add(side: Side, key: string, value = ''): void {
    const hash = hashOf(key);
    const part = (this.#parts[hash >>> (32 - PART_BITS)] ??= newPart());
    const mostBytes = HEADER_BYTES + 3 * (key.length + value.length);
    if (part.used + mostBytes > BUFFER_BYTES) this.#flush(part);
    const target = mostBytes > BUFFER_BYTES ? newPart(mostBytes) : part;
    const { buffer, view, used } = target;
    const keyBytes = put(buffer, used + HEADER_BYTES, key);
    const valueBytes = put(buffer, used + HEADER_BYTES + keyBytes, value);
    view.setInt32(used, hash, true);
    view.setUint32(used + 4, keyBytes, true);
    view.setUint32(used + 8, valueBytes * 2 + (side === 'right' ? 1 : 0), true);
    target.used += HEADER_BYTES + keyBytes + valueBytes;
    part.entries++;
    if (target !== part) this.#flush(target, part);
  }

  /** Every key once, in pages, in no useful order. It closes the join when it ends. */
  async *groups(): AsyncGenerator<Joined[]> {
    const parts = this.#parts.filter((part) => part !== undefined);
    const sizeOf = (part: Part) => part.spilled.reduce((sum, extent) => sum + extent.length, part.used);
    const bytes = Buffer.allocUnsafe(Math.max(0, ...parts.map(sizeOf)));
    try {
      for (const part of parts) {
        let offset = 0;
        for (const extent of part.spilled) {
          this.#spill.readInto(bytes, offset, extent);
          offset += extent.length;
        }
        part.buffer.copy(bytes, offset, 0, part.used);
        yield* groupsIn(bytes, part.entries);
        // A server that is comparing must still answer.
        if (part.entries > GROUPS_PER_PAGE) await nextTurn();
      }
    } finally {
      this.close();
    }
  }

  /** Frees the memory and the temporary file. Call it in a `finally`. */
  close(): void {
    this.#parts.fill(undefined);
    this.#spill.close();
  }

  #flush(source: Part, owner = source): void {
    if (source.used > 0) owner.spilled.push(this.#spill.append(source.buffer.subarray(0, source.used)));
    source.used = 0;
  }
}

function newPart(bytes = BUFFER_BYTES): Part {
  const buffer = Buffer.allocUnsafe(bytes);
  return { buffer, view: viewOf(buffer), used: 0, entries: 0, spilled: [] };
}
