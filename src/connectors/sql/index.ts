import type { Connector } from '../../core/ports/connector.ts';

export default {
  reader: async () => (await import('./reader.ts')).reader,
  finder: async () => (await import('./finder.ts')).finder,
  lookup: async () => (await import('./lookup.ts')).lookup,
  destination: async () => (await import('./destination.ts')).destination,
} satisfies Connector;
