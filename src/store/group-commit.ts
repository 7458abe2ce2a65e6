import { RefloatError } from '../core/errors.ts';
import type { Admission, Entry } from '../core/job.ts';
import type { Backend } from './backend.ts';
import type { OperationName, Request } from './operations.ts';

interface Waiter<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

type Adder = Waiter<Admission[]> & { entries: Entry[] };

/** Bounds the size of a commit that joins many callers' entries. One caller's entries are never parted. */
const MOST_JOINED = 5000;
const MOST_JOINED_LENGTH = 32 * 1024 * 1024;

/** On PostgreSQL. With two, this thread prepares one while the server stores the other. */
const MOST_GROUPS_UNDER_WAY = 2;
/** After this long a group is taken to be waiting for someone's transaction, and no longer counts among those. */
const STALLED_AFTER_MS = 200;

/** What an entry must keep its turn for. Two with one key race for it, whatever their groups. */
const subjectsOf = ({ flow, group, key }: Entry) =>
  group === undefined ? [`${flow}/${key}`] : [`${flow}/${key}`, `${flow}/${group}`];

/** Gathers what is asked of the store in one turn of the event loop, so that it shares one commit and one fsync. */
export class GroupCommit {
  readonly #backend: Backend;
  #requests: (Request & Waiter<unknown>)[] = [];
  #adders: Adder[] = [];
  #tasks: (() => void)[] = [];
  #isScheduled = false;
  #isClosed = false;
  /** Groups that later adds to the same key or order group must not overtake, and whether each has stalled. */
  readonly #leading = new Map<Entry[], boolean>();
  #unanswered = 0;
  #gatheringSince = 0;
  #quickestCommitMs = 1;
  #onIdle: (() => void) | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  get isIdle(): boolean {
    return !this.#isScheduled && this.#unanswered === 0;
  }

  send(request: Request): Promise<unknown> {
    return this.#wait((waiter) => this.#requests.push({ ...request, ...waiter }));
  }

  /** For an operation that takes a list and answers item by item: a function that takes one item. */
  gathering<Item, Answer>(name: OperationName): (item: Item) => Promise<Answer> {
    let items: Item[] = [];
    let answers: Promise<unknown>;
    return async (item) => {
      // The request keeps this list, and takes in what is added to it until it is sent.
      if (!this.#requests.some(({ args }) => args[0] === items)) answers = this.send({ name, args: [(items = [])] });
      const at = items.push(item) - 1;
      return ((await answers) as Answer[] | undefined)?.[at] as Answer;
    };
  }

  add(entries: Entry[]): Promise<Admission[]> {
    const added = this.#wait<Admission[]>(({ resolve, reject }) => this.#adders.push({ entries, resolve, reject }));
    if (this.#adders.length === 1) this.#gatheringSince = performance.now();
    else if (performance.now() - this.#gatheringSince > this.#longestGatheringMs()) this.#submit();
    return added;
  }

  /** A long turn would leave the store idle, and then this thread idle while the store catches up. */
  #longestGatheringMs(): number {
    const commits = this.#unanswered === 0 ? 0.25 : 1.5;
    // A process that is also delivering has other things to do meanwhile.
    return this.#quickestCommitMs * commits * (this.#tasks.length > 0 ? 2 : 1);
  }

  soon(task: () => void): void {
    this.#tasks.push(task);
    this.#schedule();
  }

  flush(): void {
    for (const task of this.#tasks.splice(0)) task();
    this.#submit();
  }

  #submit(): void {
    const requests = this.#requests.splice(0);
    const adders = this.#nextAdders();
    this.#gatheringSince = performance.now();
    if (adders.length > 0) requests.unshift(this.#join(adders));
    if (requests.length === 0) return;
    this.#unanswered += requests.length;
    this.#backend.submit(requests.map(({ name, args }) => ({ name, args }))).forEach((answer, at) => {
      const request = requests[at] as Waiter<unknown>;
      void answer
        .then(
          (value) => request.resolve(value),
          (error) => request.reject(error),
        )
        .then(() => --this.#unanswered === 0 && this.#adders.length === 0 && this.#onIdle?.());
    });
  }

  /** Finishes what was already asked for. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.flush();
    this.#isClosed = true;
    if (this.#unanswered > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
    await this.#backend.close();
  }

  #wait<T>(enlist: (waiter: { resolve: (value: T) => void; reject: (error: unknown) => void }) => void): Promise<T> {
    if (this.#isClosed) return Promise.reject(new RefloatError('closed', 'The store has been closed.'));
    this.#schedule();
    return new Promise((resolve, reject) => enlist({ resolve, reject }));
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      // Tasks ask for more, which belongs to this same group.
      for (const task of this.#tasks.splice(0)) task();
      this.#isScheduled = false;
      this.flush();
    });
  }

  #nextAdders(): Adder[] {
    const underWay = [...this.#leading.values()].filter((isStalled) => !isStalled).length;
    if (this.#adders.length === 0 || underWay >= MOST_GROUPS_UNDER_WAY) return [];
    const ahead = new Set<string>();
    const putAhead = (entries: Entry[]) => {
      for (const entry of entries) for (const subject of subjectsOf(entry)) ahead.add(subject);
    };
    const isBehind = (entry: Entry) => subjectsOf(entry).some((subject) => ahead.has(subject));
    for (const entries of this.#leading.keys()) putAhead(entries);
    const next: Adder[] = [];
    const rest: Adder[] = [];
    let count = 0;
    let length = 0;
    for (const adder of this.#adders) {
      const isFull = count >= MOST_JOINED || length >= MOST_JOINED_LENGTH;
      if (isFull || (ahead.size > 0 && adder.entries.some(isBehind))) {
        if (!isFull) putAhead(adder.entries);
        rest.push(adder);
        continue;
      }
      next.push(adder);
      count += adder.entries.length;
      for (const { body } of adder.entries) length += body.length;
    }
    this.#adders = rest;
    return next;
  }

  #join(adders: Adder[]): Request & Waiter<unknown> {
    const entries = adders.length === 1 ? (adders[0] as Adder).entries : adders.flatMap((adder) => adder.entries);
    let timer: NodeJS.Timeout | undefined;
    // PostgreSQL runs commits side by side, so only waiting keeps their order.
    if (this.#backend.isRemote) {
      this.#leading.set(entries, false);
      timer = setTimeout(() => {
        this.#leading.set(entries, true);
        this.#schedule();
      }, STALLED_AFTER_MS);
    }
    const sentAt = performance.now();
    const finish = () => {
      this.#quickestCommitMs = Math.min(performance.now() - sentAt, this.#quickestCommitMs * 1.01);
      clearTimeout(timer);
      this.#leading.delete(entries);
      if (this.#adders.length > 0) this.#schedule();
    };
    return {
      name: 'add',
      args: [entries],
      resolve(admissions: Admission[]) {
        finish();
        let start = 0;
        for (const adder of adders) adder.resolve(admissions.slice(start, (start += adder.entries.length)));
      },
      reject(error) {
        finish();
        for (const adder of adders) adder.reject(error);
      },
    };
  }
}
