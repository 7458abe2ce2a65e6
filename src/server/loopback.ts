import type { Address } from '../core/address.ts';

/** Whether only this machine can reach what listens there. */
export const isLoopback = ({ host }: Pick<Address, 'host'>) => /^(127\.[\d.]+|::1|localhost)$/.test(host);
