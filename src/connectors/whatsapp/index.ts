import type { Connector } from '../../core/ports/connector.ts';

export default {
  sender: async () => (await import('../meta/sender.ts')).whatsAppSender,
} satisfies Connector;
