import type { Connector } from '../../core/ports/connector.ts';

export default {
  reader: async () => (await import('./reader.ts')).reader,
} satisfies Connector;
