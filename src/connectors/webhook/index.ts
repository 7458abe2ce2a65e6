import type { Connector } from '../../core/ports/connector.ts';

export default {
  notifier: async () => (await import('./notifier.ts')).notifier,
} satisfies Connector;
