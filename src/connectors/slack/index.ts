import type { Connector } from '../../core/ports/connector.ts';

export default {
  sender: async () => (await import('./sender.ts')).sender,
  notifier: async () => (await import('./notifier.ts')).notifier,
} satisfies Connector;
