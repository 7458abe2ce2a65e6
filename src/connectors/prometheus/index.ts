import type { Connector } from '../../core/ports/connector.ts';

export default {
  gauge: async () => (await import('./gauge.ts')).gauge,
} satisfies Connector;
