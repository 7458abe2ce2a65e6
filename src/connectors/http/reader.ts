import { RefloatError, messageOf } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Page, Reader, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { MINUTE, plural } from '../../core/units.ts';
import { type FetchedPage, type Pages, type Place, createPages, readerOptions } from './pages.ts';
import { Seen } from './seen.ts';
import { type Progress, signOfMore } from './signs.ts';

/** An open end allows for a far side whose clock is ahead. */
const CLOCK_SKEW_MS = 5 * MINUTE;
const MOST_EMPTY_PAGES = 100;
const PAGE_SIZE = /^\W?(limit|top|per_?page|page_?size|max_?results)$|\[(size|limit)\]$/i;

const PAGING_HINT =
  'Set paging with {page}, {offset}, {cursor} or `next`. If the reply does hold everything, set `more: false`.';
const ORDER_HINT =
  'Sort the list by a unique field, oldest first. If records have an id in another field than `id`, name it with `id`.';

function unreliable(message: string, hint: string): RefloatError {
  return new RefloatError('incomplete_list', message, { hint });
}

function located(cause: unknown, address: string, read: Progress): RefloatError {
  const where = `Page ${read.pages + 1} of ${address}, after ${plural(read.records, 'record')}`;
  const hint = cause instanceof RefloatError ? cause.hint : undefined;
  return new RefloatError('incomplete_list', `${where}: ${messageOf(cause)}`, { hint, cause });
}

interface Step {
  records: unknown[];
  next: Place | undefined;
}

/** One pass over a list. Signs never end it: they only object to its ending, or excuse a refused page past the end. */
class Walk {
  readonly #pages: Pages;
  readonly #call: Call;
  readonly #isUnpaged: boolean;
  readonly read = { pages: 0, records: 0 };
  readonly #seen = new Seen();
  #last: { place: Place; page: FetchedPage } | undefined;
  #largest = 0;
  #emptyInARow = 0;

  constructor(pages: Pages, call: Call, isUnpaged: boolean) {
    this.#pages = pages;
    this.#call = call;
    this.#isUnpaged = isUnpaged;
  }

  async step(place: Place): Promise<Step> {
    const seemsOver = this.#seemsOver();
    const page = await this.#pages.fetch(place, this.#call, seemsOver);
    // Some APIs answer a page past the end with their last one.
    if (!page || (seemsOver && page.records.length > 0 && page.identities.every(this.#seen.has))) {
      return { records: [], next: undefined };
    }
    this.#refuseRepeats(page);
    await this.#refuseShift(place, page);

    const { records, declared } = page;
    const read = { pages: this.read.pages + 1, records: this.read.records + records.length };
    const isOver = declared.more === false || (!declared.more && read.records >= (declared.total ?? Infinity));
    const isIdle = records.length === 0 && page.signs.more?.value === false;
    const next = isOver || isIdle ? undefined : this.#pages.after(place, page);
    if (!next) this.#refuseEarlyEnd(page, read, isOver);

    this.#emptyInARow = records.length === 0 ? this.#emptyInARow + 1 : 0;
    if (this.#emptyInARow > MOST_EMPTY_PAGES) throw unreliable('The empty pages do not end.', PAGING_HINT);
    this.#largest = Math.max(this.#largest, records.length);
    this.#last = { place, page };
    Object.assign(this.read, read);
    return { records, next };
  }

  #seemsOver(): boolean {
    if (!this.#last) return false;
    const { signs, records } = this.#last.page;
    if (signOfMore(signs, this.read)) return false;
    return (
      Boolean(signs.more ?? signs.total ?? signs.pages) ||
      (records.length < this.#largest && this.#pages.isPosition(this.#last.place))
    );
  }

  /** If a reshuffle hides one record, it shows another twice. Twins within a page are real, and pass. */
  #refuseRepeats({ identities }: FetchedPage): void {
    const repeated = identities.filter(this.#seen.has).length;
    if (repeated === 0) return this.#seen.add(identities);
    if (repeated === identities.length) {
      throw unreliable('It only repeats earlier records.', 'Check that the API knows the paging parameter.');
    }
    throw unreliable(
      `It repeats ${plural(repeated, 'record')} of an earlier page, so others may be hidden.`,
      ORDER_HINT,
    );
  }

  /** A record that leaves an earlier page pulls another onto it unseen. Unless the total rules that out, look again. */
  async #refuseShift(place: Place, page: FetchedPage): Promise<void> {
    if (!this.#last || !this.#pages.isPosition(place)) return;
    const before = this.#last.page;
    const wasLast = before.records.length < this.#largest && page.records.length === 0;
    if (wasLast || (page.signs.total && page.signs.total.value === before.signs.total?.value)) return;
    const again = await this.#pages.fetch(this.#last.place, this.#call);
    if (again?.identities.slice(0, before.records.length).every(this.#seen.has)) return;
    throw unreliable('The list shifted while it was read: the page before now holds other records.', ORDER_HINT);
  }

  #refuseEarlyEnd(page: FetchedPage, read: Progress, isDeclaredOver: boolean): void {
    // An empty page often leaves out the total.
    const total = page.signs.total ?? (page.declared.more === undefined ? this.#last?.page.signs.total : undefined);
    const sign = signOfMore(isDeclaredOver ? { total } : { ...page.signs, total }, read);
    if (sign) throw unreliable(`Nothing leads to a next page, but ${sign}.`, PAGING_HINT);
    if (!this.#isUnpaged || read.pages > 1 || total || page.signs.more || page.signs.pages) return;
    for (const [name, value] of page.url.searchParams) {
      if (PAGE_SIZE.test(name) && read.records > 0 && Number(value) === read.records) {
        throw unreliable(`It is full (${name}=${value}), and nothing leads to a next page.`, PAGING_HINT);
      }
    }
  }
}

export default role({
  options: readerOptions,
  create(options, context): Reader {
    const pages = createPages(options, context);
    const start = ({ from = 0, to = context.clock.now() + CLOCK_SKEW_MS }: Window) => pages.first(from, to);
    const isUnpaged = options.more !== false && !options.cursor && !options.next;

    async function* read(window: Window, call: Call): AsyncGenerator<Page> {
      const walk = new Walk(pages, call, isUnpaged);
      let place: Place | undefined = start(window);
      while (place) {
        const step: Step = await walk.step(place).catch((cause: unknown) => {
          throw located(cause, pages.address, walk.read);
        });
        if (step.records.length > 0) yield { records: step.records };
        place = step.next;
      }
    }

    async function checkConnection(call: Call): Promise<void> {
      await pages.fetch(start({ from: context.clock.now() - MINUTE }), call);
    }

    return { read, windowed: pages.windowed, checkConnection };
  },
});
