import { readText } from './schema.ts';

export interface Address {
  host: string;
  port: number;
}

/** Where to listen. A bare port is on loopback. */
export const address = readText((text): Address | undefined => {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]:|([\w.-]+):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  return port !== undefined && Number(port) < 65_536
    ? { host: bracketed ?? plain ?? '127.0.0.1', port: Number(port) }
    : undefined;
}, 'Write an address and a port, such as 127.0.0.1:8470.');

/** Where webhooks are received unless the config says otherwise. */
export const USUAL_LISTEN = '127.0.0.1:8470';
