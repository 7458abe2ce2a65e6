import type { Connector } from '../../core/ports/connector.ts';

export default {
  destination: async () => (await import('./destination.ts')).default,
  finder: async () => (await import('./finder.ts')).default,
  reader: async () => (await import('./reader.ts')).default,
  lookup: async () => (await import('./lookup.ts')).default,
} satisfies Connector;
