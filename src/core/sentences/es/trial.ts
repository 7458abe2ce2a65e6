import type { TRIAL as ENGLISH } from '../en/trial.ts';
import { number, plural } from './grammar.ts';

const differ = (count: number) => plural(count, 'difiere', 'difieren');
const amount = (decimal: string) => decimal.replace('.', ',').replace(/(?<!,\d*)\B(?=(\d{3})+(?!\d))/g, '.');

export const TRIAL: typeof ENGLISH = {
  'try.sample': ({ place }) => `Muestra ${place}`,
  'try.job': ({ id }) => `Trabajo ${id}`,
  'try.keptEvent': ({ id }) => `Evento guardado ${id}`,
  'try.undefined': 'El contenido no está definido.',
  'try.payloadGone': ({ id }) => `El trabajo ${id} ya no conserva su contenido.`,
  'try.keyIsKnown': ({ id }) =>
    `El flujo ya tiene esta clave, en el trabajo ${id}. Cada clave se entrega una sola vez.`,
  'try.keyRepeats': ({ place }) => `Tiene la misma clave que ${place}. Cada clave se entrega una sola vez.`,

  'history.howMany': ({ most }) => `Se pueden probar de 1 a ${number(most)} trabajos a la vez.`,
  'history.noJobs': 'Este flujo no tiene trabajos guardados que probar.',
  'history.summary': ({ parts }) => `${parts.join('; ')}.`,
  'history.same': ({ count }) => plural(count, 'igual', 'iguales'),
  'history.differInBody': ({ count }) => `${differ(count)} en el cuerpo`,
  'history.differIn': ({ count, field }) => `${differ(count)} en \`${field}\``,
  'history.differInSum': ({ count, field, before, after }) =>
    `${differ(count)} en \`${field}\`, cuya suma pasa de ${amount(before)} a ${amount(after)}`,
  'history.moreFields': ({ count }) => plural(count, 'campo más difiere', 'campos más difieren'),
  'history.filtered': ({ count }) => plural(count, 'se filtraría ahora', 'se filtrarían ahora'),
  'history.passes': ({ count }) => plural(count, 'dejaría de filtrarse', 'dejarían de filtrarse'),
  'history.rekeyed': ({ count }) => plural(count, 'clave cambiaría', 'claves cambiarían'),
  'history.fails': ({ count }) => plural(count, 'fallaría ahora', 'fallarían ahora'),
  'history.mended': ({ count }) => plural(count, 'dejaría de fallar', 'dejarían de fallar'),
  'history.split': ({ count }) => `${plural(count, 'se dividiría', 'se dividirían')} de otra forma`,
  'history.rerouted': ({ count }) => `${plural(count, 'iría', 'irían')} con otra dirección, método o cabeceras`,
  'history.uncompared': ({ count }) => `${number(count)} sin un cuerpo enviado con el que comparar`,

  'draft.tooCostly': 'Este borrador necesita demasiado tiempo o memoria, y se detuvo.',
  'draft.needsKey':
    'Un flujo necesita una clave: dice qué hace iguales a dos eventos. Usa un id estable, como body.id.',
  'draft.unknownDestination': ({ name }) => `No existe el destino "${name}".`,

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
