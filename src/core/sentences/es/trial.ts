import type { TRIAL as ENGLISH } from '../en/trial.ts';
import { plural } from './grammar.ts';

export const TRIAL: typeof ENGLISH = {
  'try.sample': ({ number }) => `Muestra ${number}`,
  'try.job': ({ id }) => `Trabajo ${id}`,
  'try.keptEvent': ({ id }) => `Evento guardado ${id}`,
  'try.undefined': 'El contenido no está definido.',
  'try.payloadGone': ({ id }) => `El trabajo ${id} ya no conserva su contenido.`,
  'try.keyIsKnown': ({ id }) =>
    `El flujo ya tiene esta clave, en el trabajo ${id}. Cada clave se entrega una sola vez.`,
  'try.keyRepeats': ({ place }) => `Tiene la misma clave que ${place}. Cada clave se entrega una sola vez.`,

  'inbox.kept': ({ source }) => `Está guardado porque ${source} no tenía ningún flujo cuando llegó.`,
  'inbox.tooLarge': ({ size }) => `El cuerpo supera ${size}, el \`maxBody\` del origen.`,
  'inbox.unknownSource': ({ name }) => `No existe el origen "${name}".`,
  'inbox.noFlow': ({ source }) => `Ningún flujo toma de ${source}.`,
  'inbox.onlyKeeps':
    'Ningún flujo toma de este origen. Sus webhooks se guardan y no se entregan. Su lista no se consulta.',
  'inbox.eventsKept': ({ source, count }) => `${source} guarda ${plural(count, 'evento')} que ningún flujo ha tomado.`,
  'inbox.addFlow': ({ source }) =>
    `Añade un flujo con \`from: ${source}\` y luego ejecuta \`refloat inbox hand ${source}\`.`,
  'inbox.handOver': ({ source }) =>
    `Entrégalos con \`refloat inbox hand ${source}\` o descártalos con \`refloat inbox discard ${source}\`.`,
};
