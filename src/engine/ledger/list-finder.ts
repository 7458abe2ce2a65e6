import { RefloatError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { toKey } from '../../core/key.ts';
import type { Finder, Reader } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { comparableKey } from '../../core/uuid.ts';
import { AbortableCall } from '../../io/call.ts';

interface Search extends PromiseWithResolvers<unknown[]> {
  key: string | undefined;
  call: Call;
}

/**
 * Finds keys by reading a destination's whole list. One read serves all who asked before it began. Those who ask
 * later wait for the next, because an earlier read cannot show that a record is absent.
 */
export class ListFinder implements Finder {
  readonly givesAll = true;
  readonly #reader: Reader;
  readonly #recordKey: Expression;
  readonly #timeoutMs: number;
  #served: Search[] = [];
  readonly #waiting: Search[] = [];

  constructor(reader: Reader, recordKey: Expression, timeoutMs: number) {
    this.#reader = reader;
    this.#recordKey = recordKey;
    this.#timeoutMs = timeoutMs;
  }

  async checkConnection(call: Call): Promise<void> {
    await this.find('', call);
  }

  find(key: string, call: Call): Promise<unknown[]> {
    const search = { key: comparableKey(toKey(key)), call, ...Promise.withResolvers<unknown[]>() };
    this.#waiting.push(search);
    if (this.#served.length === 0) void this.#serve();
    return search.promise;
  }

  async #serve(): Promise<void> {
    while ((this.#served = this.#waiting.splice(0)).length > 0) {
      try {
        const found = await this.#read(this.#served);
        for (const { key, resolve } of this.#served) resolve(found.get(key) ?? []);
      } catch (error) {
        for (const { reject } of this.#served) reject(error);
      }
    }
  }

  async #read(searches: Search[]): Promise<Map<string | undefined, unknown[]>> {
    const call = new AbortableCall();
    call.allowMore = (ms) => [...searches, ...this.#waiting].forEach((search) => search.call.allowMore?.(ms));
    let wanting = searches.length;
    for (const search of searches) search.call.onAbort((reason) => --wanting === 0 && call.abort(reason));

    const found = new Map(searches.map(({ key }): [string | undefined, unknown[]] => [key, []]));
    for await (const { records } of this.#reader.read({}, call)) {
      call.signal.throwIfAborted();
      // The timeout is for one page.
      call.allowMore(this.#timeoutMs);
      for (const record of records) {
        const key = toKey(await this.#recordKey(record));
        // With a wrong `key`, everything would seem absent.
        if (key === undefined)
          throw new RefloatError('lookup_failed', say('list.noKey', { key: this.#recordKey.text }));
        found.get(comparableKey(key))?.push(record);
      }
    }
    // A reader that was told to stop may have ended quietly.
    call.signal.throwIfAborted();
    return found;
  }
}
