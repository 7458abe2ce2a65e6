import type { Page, Reader, Window } from '../core/ports/reader.ts';
import { AbortableCall } from '../io/call.ts';

export async function* readPages(reader: Reader, window: Window, signal?: AbortSignal): AsyncGenerator<Page> {
  signal?.throwIfAborted();
  const call = new AbortableCall();
  const abort = () => call.abort(signal?.reason as Error);
  signal?.addEventListener('abort', abort);
  try {
    for await (const page of reader.read(window, call)) {
      signal?.throwIfAborted();
      yield page;
    }
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}
