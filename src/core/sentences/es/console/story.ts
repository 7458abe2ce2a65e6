import type { STORY as ENGLISH } from '../../en/console/story.ts';

export const STORY: typeof ENGLISH = {
  'story.title': 'Buscar un pedido',
  'story.lead': 'En todos los flujos. Una clave exacta muestra todo lo que le ha pasado.',
  'story.hint': 'Pedido, correo o n.º de factura',
  'story.ofKey': ({ key }) => `Qué ha pasado con ${key}`,
  'story.matches': 'Trabajos que lo mencionan',
  'story.otherMatches': 'Otros trabajos que lo mencionan',
  'story.noOther': 'Ninguno.',
  'story.inEveryFlow': 'Esta clave en todos los flujos',
  'story.onlyNewest': ({ flow }) => `Solo se muestran los trabajos más recientes de ${flow}. Verlos todos`,
  'story.difference': ({ flow, kind }) => `${flow}, en la última reconciliación: ${kind}`,
};
