import type { Connector } from '../../core/ports/connector.ts';

export default {
  destination: async () => (await import('./destination.ts')).destination,
} satisfies Connector;
