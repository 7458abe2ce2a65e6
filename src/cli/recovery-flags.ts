import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError } from 'commander';
import type { Window } from '../core/ports/reader.ts';
import { parseWindow } from '../core/time.ts';
import { parseDuration } from '../core/units.ts';
import { earlierFlows } from '../engine/delivery/links.ts';
import type { Refloat } from '../index.ts';
import { currentUser } from '../io/machine.ts';
import type { Delivering } from '../library/types.ts';
import { wholeNumber } from './arguments.ts';
import { stopSignal } from './command.ts';

export interface WindowFlags {
  from?: string;
  to?: string;
}

export interface DeliveryFlags {
  by?: string;
  yes?: boolean;
  acceptDuplicates?: boolean;
  batch?: number;
  pause?: number;
}

export const addWindowFlags = (command: Command, start: string): Command =>
  command
    .option('--from <time>', `${start}: ISO, local time, a day, or a span such as 36h`)
    .option('--to <time>', 'until then; now unless set');

export const addSignature = (command: Command): Command => command.option('--by <name>', 'your name, for the history');

export const whoOf = (flags: { by?: string }): string => flags.by ?? currentUser();

export const windowOf = ({ engine }: Refloat, flags: WindowFlags): Window =>
  parseWindow(flags, { now: engine.clock.now(), zone: engine.timezone });

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Write a number and a unit, such as 5s.');
  return ms;
}

function batchSize(text: string): number {
  const size = wholeNumber(text);
  if (size < 1 || size > 10_000) throw new InvalidArgumentError('It must be from 1 to 10000.');
  return size;
}

export const addDeliveryFlags = (command: Command): Command =>
  addSignature(command)
    .option(
      '--batch <count>',
      'letters in each batch after the canary (default: 100, growing while they succeed)',
      batchSize,
    )
    .option('--pause <duration>', 'wait between batches', duration)
    .option('--accept-duplicates', 'send letters in doubt that cannot be checked, at the risk of a duplicate')
    .option('-y, --yes', 'do not ask');

/** Where no server delivers the flow, the command does so itself until it ends. */
export function deliveryOf(app: Refloat, flow: string, flags: DeliveryFlags): Delivering {
  const own = app.engine.flows.get(flow);
  const earlier = own ? earlierFlows(own) : [];
  return {
    who: whoOf(flags),
    signal: stopSignal(),
    startDelivery: () =>
      app.start({ role: 'worker', flows: [...earlier.map(({ name }) => name), flow], background: false }),
    acceptDuplicates: flags.acceptDuplicates,
    batchSize: flags.batch,
    pauseMs: flags.pause,
  };
}

/** Exports hold customers' data, so only their owner may read them. */
export function writePieces(path: string, pieces: AsyncIterable<string>): Promise<void> {
  return pipeline(pieces, createWriteStream(path, { mode: 0o600 }));
}
