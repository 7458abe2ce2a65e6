import type { Connector } from '../../core/ports/connector.ts';

export default {
  sender: async () => (await import('./sender.ts')).sender,
} satisfies Connector;
