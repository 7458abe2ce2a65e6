import type { Connector } from '../../core/ports/connector.ts';

export default {
  switch: async () => (await import('./switch.ts')).guests,
} satisfies Connector;
