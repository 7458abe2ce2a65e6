import type { Connector } from '../../core/ports/connector.ts';

export default {
  destination: async () => (await import('./destination.ts')).default,
  lookup: async () => (await import('./lookup.ts')).default,
} satisfies Connector;
