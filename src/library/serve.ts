import { OptionsError } from '../core/errors.ts';
import { applySetUps } from '../engine/ledger/config-changes.ts';
import { adminToken, requireStrong } from '../server/admin/members.ts';
import type { ServerContext } from '../server/context.ts';
import { openListeners, tryAddresses, type Listeners } from '../server/listeners.ts';
import { isLoopback } from '../server/loopback.ts';
import { urlOf, type OwnEngine } from './engine.ts';
import type { Duration } from './options.ts';
import type { Settings } from './schemas.ts';

export interface StartOptions {
  /** `intake` only receives, and `worker` only delivers. */
  role?: 'all' | 'intake' | 'worker' | undefined;
  /** Delivers only these flows, and any that share a destination with them. */
  flows?: readonly string[] | undefined;
  /** False leaves schedules, chores and the guard to other processes. */
  background?: boolean | undefined;
}

/** What serving uses of a `Refloat`. */
interface Instance {
  readonly engine: OwnEngine;
  readonly settings: Settings;
  readonly context: ServerContext;
  beforeClose: (() => Promise<void>) | undefined;
  isReplaced: boolean;
  start(options: StartOptions): Promise<void>;
  stop(options: { grace: Duration }): Promise<void>;
}

export interface Serving {
  urls: { hooks: string | undefined; admin: string | undefined };
  /** Hands the ports to another instance without dropping a request, and stops the old one. */
  replace(next: Instance): Promise<void>;
  close(): Promise<void>;
}

function urlsOf({ hooks, admin }: Listeners['addresses']): Serving['urls'] {
  return { hooks: hooks && urlOf(hooks), admin: admin && urlOf(admin) };
}

function checkAdminToken({ settings: { admin }, context }: Instance): void {
  if (admin && !isLoopback(admin)) requireStrong(adminToken(context));
}

function addressesOf({ settings: { listen, admin } }: Instance, { role }: StartOptions): Listeners['addresses'] {
  return { hooks: role === 'worker' ? undefined : listen, admin: admin || undefined };
}

/** Throws what would keep `serve` from opening its ports. */
export async function tryServing(app: Instance, options: StartOptions): Promise<void> {
  checkAdminToken(app);
  await tryAddresses(addressesOf(app, options));
}

export async function serve(first: Instance, options: StartOptions): Promise<Serving> {
  checkAdminToken(first);
  const listeners = await openListeners(first.context, addressesOf(first, options));
  const urls = urlsOf(listeners.addresses);
  let current = first;
  /** Replaced instances that are still open for long work. */
  const retiring = new Set<Promise<void>>();

  /** Resolves once it delivers no more. It stays open until its requests and the long work that began on it have ended. */
  async function retire(old: Instance, answered: Promise<void>): Promise<void> {
    const { work } = old.context;
    old.isReplaced = true;
    await new Promise<void>((resolve) => {
      old.beforeClose = async () => {
        if (work.running().length > 0) resolve();
        await answered;
        await Promise.all(work.running());
      };
      // Its attempts have their own timeouts, so none needs cutting short. If it cannot sign off, its lease runs out.
      const stopped = old.stop({ grace: '1d' }).catch(() => {});
      retiring.add(stopped);
      void stopped.then(() => retiring.delete(stopped)).then(() => resolve());
    });
  }

  async function start(app: Instance): Promise<void> {
    if (!app.settings.publicUrl && urls.hooks) app.engine.publicUrl = urls.hooks;
    await app.start(options);
  }
  try {
    await start(first);
  } catch (error) {
    await listeners.close();
    throw error;
  }

  return {
    urls,
    async replace(next) {
      const changed = (['listen', 'admin', 'store'] as const).find(
        (name) => JSON.stringify(next.settings[name]) !== JSON.stringify(first.settings[name]),
      );
      if (changed)
        throw new OptionsError([
          { path: [changed], message: 'This cannot change while running.', hint: 'Restart Refloat.' },
        ]);
      checkAdminToken(next);
      const old = current;
      const switchOver = await listeners.prepareSwitch(next.context);
      await old.context.guard?.stop();
      await start(next).catch(async (error: unknown) => {
        await old.context.guard?.start();
        throw error;
      });
      current = next;
      next.context.work = old.context.work;
      await retire(
        old,
        switchOver().catch(() => {}),
      );
      // A change of keys has been waiting for the old one to go.
      await applySetUps(next.engine).catch(() => {});
    },
    async close() {
      await listeners.close();
      await current.context.work.close();
      await Promise.all(retiring);
    },
  };
}
