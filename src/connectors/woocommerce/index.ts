import type { Connector } from '../../core/ports/connector.ts';

export default {
  sender: async () => (await import('./sender.ts')).sender,
  reader: async () => (await import('./reader.ts')).reader,
  destination: async () => (await import('./destination.ts')).destination,
} satisfies Connector;
