import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { RefloatError } from '../core/errors.ts';
import type { Gauge, Reading } from '../core/ports/host.ts';
import type { Call, Clock } from '../core/ports/runtime.ts';
import { readText } from '../core/schema.ts';
import { say } from '../core/sentences/index.ts';

const NUT_PORT = 3493;

export interface Ups {
  name: string;
  host: string;
  port: number;
}

/** As `upsc` takes it: `NAME`, `NAME@HOST` or `NAME@HOST:PORT`. */
export const ups = readText((text): Ups | undefined => {
  const [, name, bracketed, plain, port = NUT_PORT] =
    /^([\w.-]+)(?:@(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?)?$/i.exec(text.trim()) ?? [];
  return name && Number(port) < 65_536
    ? { name, host: bracketed ?? plain ?? 'localhost', port: Number(port) }
    : undefined;
}, 'Write the name that upsc takes, such as myups@localhost.');

/** The protocol of Network UPS Tools (RFC 9271), in which reading needs no login. */
async function variablesOf({ name, host, port }: Ups, call: Call): Promise<Map<string, string>> {
  const socket = connect({ host, port, signal: call.signal });
  const variables = new Map<string, string>();
  try {
    socket.write(`LIST VAR ${name}\n`);
    for await (const line of createInterface({ input: socket })) {
      if (line.startsWith('ERR')) throw new RefloatError('no_reading', say('guard.upsAnswered', { name, words: line }));
      if (line.startsWith('END')) return variables;
      const [, variable, value = ''] = /^VAR \S+ (\S+) "(.*)"$/.exec(line) ?? [];
      if (variable) variables.set(variable, value);
    }
    throw new RefloatError('no_reading', say('guard.upsHungUp', { name }));
  } finally {
    socket.destroy();
  }
}

async function chargeOf(given: Ups, call: Call): Promise<Omit<Reading, 'at'>> {
  const variables = await variablesOf(given, call);
  const charge = variables.get('battery.charge');
  if (!charge) throw new RefloatError('no_reading', say('guard.upsHasNoCharge', { name: given.name }));
  const flags = variables.get('ups.status')?.split(' ') ?? [];
  return { value: Number(charge), isOnMains: flags.includes('OL') && !flags.includes('OB') };
}

/** The same gauge, with the UPS as its battery. */
export function withUps(gauge: Gauge, given: Ups, clock: Clock): Gauge {
  return {
    ...gauge,
    read: async (signal, call) =>
      signal === 'battery' ? { at: clock.now(), ...(await chargeOf(given, call)) } : gauge.read(signal, call),
  };
}
