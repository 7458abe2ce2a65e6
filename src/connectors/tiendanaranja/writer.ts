import { stringifyJson } from '../../core/json.ts';
import { digestOf } from '../../core/key.ts';
import { DONE, type Outcome, OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { type Product, lackOf } from '../channels/product.ts';
import { HOUR, SECOND } from '../../core/units.ts';
import { invalid } from '../channels/deliver.ts';
import type { Progress, SellerApi } from './api.ts';
import { Directory } from './directory.ts';
import { createBody, updateBody } from './records.ts';

/**
 * What is known of one SKU. A create is queued, cannot be found while it waits, and makes a second product if it is
 * repeated. So it is noted before it is sent, and only a refusal or a person's word allows another.
 */
interface Note {
  /** `word` is the product's `createAgain` at the time. */
  create?: { at: number; word?: string | undefined } | undefined;
  entityId?: string | undefined;
  /** The last write failed, so the SKU is looked up afresh: the product may be gone, or half made. */
  isSuspect?: boolean | undefined;
  queued?: { processId: string; digest: string; isCreate: boolean } | undefined;
  /** Of the images last sent, which TiendaNaranja would otherwise download again on every change of stock. */
  imagesDigest?: string | undefined;
}

/** The receipt of a job with no write of its own in the queue. Its next poll starts from the note. */
const NOT_SENT = 'not sent';
const POLL_EVERY_MS = 30 * SECOND;
/** TiendaNaranja advises allowing 15 minutes. */
const LONGEST_QUEUE_MS = HOUR;

const accepted = (receipt: string): Outcome => ({ kind: 'accepted', receipt, pollAfterMs: POLL_EVERY_MS });
const digest = (value: unknown) => digestOf(stringifyJson(value));

function noteAfter(note: Note, progress: Exclude<Progress, { state: 'queued' }>, isCreate: boolean): Note {
  const settled = { ...note, queued: undefined };
  if (progress.state === 'completed') return { ...settled, entityId: progress.entityId ?? note.entityId };
  if (progress.state === 'lost') return { ...settled, imagesDigest: undefined };
  return isCreate ? { isSuspect: true } : { ...settled, imagesDigest: undefined, isSuspect: true };
}

export class Writer {
  readonly #api: SellerApi;
  readonly #context: ConnectorContext;
  readonly #busy = new Set<string>();
  readonly #directory: Directory;

  constructor(api: SellerApi, context: ConnectorContext) {
    this.#api = api;
    this.#context = context;
    this.#directory = new Directory(api, context);
  }

  /** Takes a product, under TiendaNaranja's own SKU, one step further. `receipt` is that of the step before. */
  async advance(product: Product, call: Call, receipt = NOT_SENT): Promise<Outcome> {
    const sku = product.sku.toLowerCase();
    // Two flows can bring the same SKU at once.
    if (this.#busy.has(sku)) return accepted(receipt);
    this.#busy.add(sku);
    try {
      return await (receipt === NOT_SENT ? this.#start(product, call) : this.#follow(product, receipt, call));
    } finally {
      this.#busy.delete(sku);
    }
  }

  async #follow(product: Product, processId: string, call: Call): Promise<Outcome> {
    const progress = await this.#api.progressOf(processId, call);
    if (progress.state === 'queued') return accepted(processId);
    const note = await this.#noteOf(product);
    if (note.queued?.processId === processId)
      await this.#save(product, noteAfter(note, progress, note.queued.isCreate));
    if (progress.state === 'lost') return accepted(NOT_SENT);
    return progress.state === 'completed' ? DONE : invalid(progress.words);
  }

  async #start(product: Product, call: Call): Promise<Outcome> {
    let note = await this.#noteOf(product);
    if (note.queued) {
      const { processId, digest: queuedDigest, isCreate } = note.queued;
      const progress = await this.#api.progressOf(processId, call);
      if (progress.state === 'queued') return accepted(queuedDigest === digest(product) ? processId : NOT_SENT);
      note = await this.#save(product, noteAfter(note, progress, isCreate));
    }

    const given = product.extras?.tiendanaranja?.createAgain;
    const word = given === undefined ? undefined : stringifyJson(given);
    const hasNewWord = word !== undefined && word !== note.create?.word;
    if (note.entityId && !note.isSuspect && !hasNewWord) return this.#update(product, note, note.entityId, call);

    const isUntouched = !note.create && !note.entityId && !note.isSuspect;
    const found = await this.#directory[isUntouched ? 'recentId' : 'idNow'](product.sku, call);
    if (!found && (!note.create || hasNewWord)) return this.#create(product, note, word, call);
    const entityId = found ?? note.entityId;
    if (entityId) return this.#update(product, note, entityId, call);
    if (this.#context.clock.now() - (note.create?.at ?? 0) < LONGEST_QUEUE_MS) return accepted(NOT_SENT);
    return invalid(
      `A create of ${product.sku} may have reached TiendaNaranja, but the product has not appeared. If the seller ` +
        'panel does not show it either, set extras.tiendanaranja.createAgain to a new value and replay.',
    );
  }

  async #create(product: Product, before: Note, word: string | undefined, call: Call): Promise<Outcome> {
    const lack = lackOf(product, ['name', 'price']);
    if (lack) return invalid(lack);
    const note = await this.#save(product, { create: { at: this.#context.clock.now(), word } });
    const progress = await this.#api.submit(createBody(product), call).catch(async (error: unknown) => {
      if (error instanceof OutcomeError && error.outcome.kind !== 'doubt') await this.#save(product, before);
      throw error;
    });
    return this.#submitted(product, note, progress, true);
  }

  async #update(product: Product, before: Note, entityId: string, call: Call): Promise<Outcome> {
    const withImages = product.images !== undefined && digest(product.images) !== before.imagesDigest;
    const note = { ...before, entityId, isSuspect: undefined };
    const progress = await this.#api
      .submit(updateBody(product, entityId, withImages), call)
      .catch(async (error: unknown) => {
        await this.#save(product, { ...note, isSuspect: true, ...(withImages && { imagesDigest: undefined }) });
        throw error;
      });
    return this.#submitted(product, note, progress, false);
  }

  async #submitted(product: Product, before: Note, progress: Progress, isCreate: boolean): Promise<Outcome> {
    const note = product.images ? { ...before, imagesDigest: digest(product.images) } : before;
    if (progress.state !== 'queued') {
      await this.#save(product, noteAfter(note, progress, isCreate));
      return DONE;
    }
    await this.#save(product, {
      ...note,
      queued: { processId: progress.processId, digest: digest(product), isCreate },
    });
    return accepted(progress.processId);
  }

  async #noteOf({ sku }: Product): Promise<Note> {
    return (await this.#context.notes.get<Note>(sku.toLowerCase())) ?? {};
  }

  async #save({ sku }: Product, note: Note): Promise<Note> {
    await this.#context.notes.set(sku.toLowerCase(), note);
    return note;
  }
}
