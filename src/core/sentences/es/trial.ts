import type { TRIAL as ENGLISH } from '../en/trial.ts';

export const TRIAL: typeof ENGLISH = {
  'try.sample': ({ number }) => `Muestra ${number}`,
  'try.job': ({ id }) => `Trabajo ${id}`,
  'try.undefined': 'El contenido no está definido.',
  'try.payloadGone': ({ id }) => `El trabajo ${id} ya no conserva su contenido.`,
  'try.keyIsKnown': ({ id }) =>
    `El flujo ya tiene esta clave, en el trabajo ${id}. Cada clave se entrega una sola vez.`,
  'try.keyRepeats': ({ place }) => `Tiene la misma clave que ${place}. Cada clave se entrega una sola vez.`,
};
