import { formatDuration } from '../../units.ts';
import type { PULL as ENGLISH } from '../en/pull.ts';

export const PULL: typeof ENGLISH = {
  'pull.putOff': ({ ms }) => `El destino lo aplazó ${formatDuration(ms)}`,
  'pull.workerSilent': ({ ms }) => `Un worker lo tomó y no dijo nada durante ${formatDuration(ms)}`,
  'pull.neverAsked': ({ destination }) => `Ningún worker ha pedido nunca los trabajos de ${destination}.`,
  'pull.lastAsked': ({ destination, ms }) =>
    `Ningún worker pide los trabajos de ${destination} desde hace ${formatDuration(ms)}.`,
  'pull.startWorker': ({ destination }) =>
    `Arranca un worker. Si ya hay uno, revisa su token y que llegue a /pull/${destination}. Los trabajos se guardan hasta entonces.`,
  'pull.busy': ({ destination, busy, slots }) =>
    `Los workers de ${destination} no dan abasto. Plazas en uso: ${busy} de ${slots}.`,
  'pull.addWorkers': ({ destination }) => `Arranca más workers para ${destination}.`,
  'pull.addSlots': ({ destination }) => `Sube el \`concurrency\` de ${destination} y arranca más workers.`,
};
