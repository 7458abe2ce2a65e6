import { DELIMITED, ProtobufReader, VARINT, tagOf } from './protobuf.ts';
import { unpackBlock } from './snappy.ts';

const SERIES = tagOf(1, DELIMITED);
const LABEL = tagOf(1, DELIMITED);
const SAMPLE = tagOf(2, DELIMITED);
const HISTOGRAM = tagOf(4, DELIMITED);
const SAMPLE_TIME = tagOf(2, VARINT);
const HISTOGRAM_TIME = tagOf(15, VARINT);

function hashOf(view: DataView, from: number, to: number): number {
  let hash = to - from;
  let at = from;
  for (; at + 4 <= to; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  for (; at < to; at++) hash = Math.imul(hash ^ view.getUint8(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 13);
}

/**
 * Follows the remote writes that go into one request. Prometheus, and the back ends built on it, refuse a sample that
 * is behind what they have stored, but silently drop one that is behind another in the same request.
 *
 * A series is known by a hash of its labels. Two that share one can only make a write look out of order.
 */
export class SeriesOrder {
  readonly #places = new Map<number, number>();
  /** Of each series' newest sample. */
  readonly #times: number[] = [];
  readonly #contents: number[] = [];

  /** Whether each sample of this write is newer than its series' last, or a repeat of it. After a no, add no more. */
  add(block: Uint8Array): boolean {
    try {
      const reader = new ProtobufReader(unpackBlock(block));
      const view = new DataView(reader.bytes.buffer, reader.bytes.byteOffset, reader.bytes.length);
      while (reader.seek(SERIES)) if (!this.#addSeries(reader, view)) return false;
      return true;
    } catch {
      // The back end will say what is wrong with it.
      return false;
    }
  }

  #addSeries(reader: ProtobufReader, view: DataView): boolean {
    const end = reader.enter();
    let series = 0;
    let hasSamples = false;
    while (reader.at < end) {
      const tag = reader.varint();
      if (tag !== LABEL && tag !== SAMPLE && tag !== HISTOGRAM) {
        reader.skip(tag);
        continue;
      }
      const fieldEnd = reader.enter();
      const content = hashOf(view, reader.at, fieldEnd);
      if (tag === LABEL) {
        // No known sender writes a label after a sample, and then the series would have been mistaken.
        if (hasSamples) return false;
        // A sum, since the order of labels does not matter.
        series = (series + content) | 0;
      } else {
        hasSamples = true;
        const time = reader.seek(tag === SAMPLE ? SAMPLE_TIME : HISTOGRAM_TIME, fieldEnd) ? reader.varint() : 0;
        if (!this.#addSample(series, time, content)) return false;
      }
      reader.at = fieldEnd;
    }
    return true;
  }

  #addSample(series: number, time: number, content: number): boolean {
    let place = this.#places.get(series);
    if (place === undefined) {
      place = this.#times.length;
      this.#places.set(series, place);
    } else if (time <= (this.#times[place] as number)) {
      return time === this.#times[place] && content === this.#contents[place];
    }
    this.#times[place] = time;
    this.#contents[place] = content;
    return true;
  }
}
