import { crc32 } from 'node:zlib';
import { SaxesParser } from 'saxes';
import { openPromise } from 'yauzl';
import { formatSize } from '../../core/units.ts';

export type Attributes = Record<string, string | undefined>;

/** Tag names come without their namespace prefix. */
export interface XmlListener {
  open?(name: string, attributes: Attributes): void;
  /** `text` is what stood directly before the closing tag. */
  close?(name: string, text: string): void;
}

const LONGEST_TEXT = 4 * 1024 * 1024;
/** Of a part that is kept in memory, such as the texts that the sheets share. */
const LARGEST_KEPT = 200 * 1024 * 1024;

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

/** Reads one XML file of a workbook. After each chunk it gives how much has been read, from 0 to 1. */
export async function* streamPart(path: string, part: string, listener: XmlListener, largest = Infinity) {
  const parser = new SaxesParser();
  let text = '';
  let sinceTag = 0;
  let read = 0;
  let checksum = 0;
  parser.on('text', (more) => (text += more));
  parser.on('cdata', (more) => (text += more));
  parser.on('opentag', ({ name, attributes }) => {
    text = '';
    sinceTag = 0;
    listener.open?.(localName(name), attributes);
  });
  parser.on('closetag', ({ name }) => listener.close?.(localName(name), text));

  const zip = await openPromise(path, { autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName.toLowerCase() !== part.toLowerCase()) continue;
      if (entry.uncompressedSize > largest) throw new Error(`${part} is over ${formatSize(largest)} unpacked`);
      const decoder = new TextDecoder();
      for await (const bytes of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        if ((sinceTag += bytes.length) > LONGEST_TEXT) throw new Error(`a cell is over ${formatSize(LONGEST_TEXT)}`);
        checksum = crc32(bytes, checksum);
        parser.write(decoder.decode(bytes, { stream: true }));
        yield (read += bytes.length) / entry.uncompressedSize;
      }
      if (checksum !== entry.crc32) throw new Error(`${part} is damaged`);
      parser.close();
      return;
    }
    throw new Error(`${part} is missing`);
  } finally {
    zip.close();
  }
}

/** Reads the whole of a part whose content is kept. */
export async function readPart(path: string, part: string, listener: XmlListener): Promise<void> {
  const chunks = streamPart(path, part, listener, LARGEST_KEPT);
  while (!(await chunks.next()).done);
}
