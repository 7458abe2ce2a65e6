import type { LETTERS as ENGLISH } from '../../en/console/letters.ts';
import { number, plural } from '../grammar.ts';

export const LETTERS: typeof ENGLISH = {
  'letters.acceptDuplicates':
    'Enviar también los que están en duda. Acepto que alguno pueda quedar repetido en el destino.',
  'letters.afterCanary': 'Esto continúa tras el lote de prueba. Sigue solo si lo viste en el destino.',
  'letters.allThatMatch': 'Todos los que coinciden:',
  'letters.alreadyThere': 'Ya estaban',
  'letters.askDiscard': '¿Descartar para siempre?',
  'letters.askReplay': '¿Enviar de nuevo?',
  'letters.askResolve': '¿Dar por hecho?',
  'letters.byCause': 'Por causa',
  'letters.canary': 'Lote de prueba',
  'letters.canaryIsChecked': ({ n }) =>
    n === 1
      ? 'Primero va 1, y se comprueba en el destino.'
      : `Primero van ${number(n)}, y se comprueban en el destino.`,
  'letters.canaryNeedsLook': ({ n }) =>
    n === 1
      ? 'Primero va 1. Luego se detiene para que mires el destino.'
      : `Primero van ${number(n)}. Luego se detiene para que mires el destino.`,
  'letters.checking': 'Comprobando…',
  'letters.discard': 'Descartar',
  'letters.discardJobs': ({ n }) => `Descartar ${plural(n, 'trabajo')}`,
  'letters.heldFromReplay': 'No se puede relanzar nada hasta que se levante esa retención.',
  'letters.keyIsTaken': 'Su clave ya es de otro trabajo.',
  'letters.lead': 'Trabajos que necesitan a una persona. Cada uno conserva todo su contenido.',
  'letters.lookedUpFirst': ({ n }) =>
    n === 1
      ? '1 se busca antes, para no hacerlo dos veces.'
      : `${number(n)} se buscan antes, para no hacer ninguno dos veces.`,
  'letters.needsYou': 'Se ha detenido, y te necesita',
  'letters.newKey': 'Clave nueva',
  'letters.noDeadLetters': 'No hay fallidos',
  'letters.notConfirmed': 'Sin confirmar',
  'letters.oneByOne': 'Uno a uno',
  'letters.records': ({ n }) => plural(n, 'registro'),
  'letters.replay': 'Relanzar',
  'letters.replayAll': ({ n }) => `Relanzar los ${number(n)}`,
  'letters.replayJobs': ({ n }) => `Relanzar ${plural(n, 'trabajo')}`,
  'letters.replayOf': ({ n }) => `Relanzado de ${plural(n, 'trabajo')}`,
  'letters.resolve': 'Resolver',
  'letters.resolveJobs': ({ n }) => `Resolver ${plural(n, 'trabajo')}`,
  'letters.restInBatches': 'El resto va por lotes, y un fallo los detiene.',
  'letters.seenAtDestination': 'Visto en el destino',
  'letters.showEveryCause': 'Ver todas las causas',
  'letters.stop': 'Detener',
  'letters.toGo': 'Quedan',
  'letters.triedLast': ({ n }) =>
    n === 1
      ? '1 falló por sus datos, y se intenta una vez al final.'
      : `${number(n)} fallaron por sus datos, y se intentan una vez al final.`,
  'letters.uncheckable': ({ n }) =>
    n === 1 ? '1 está en duda, y no se puede comprobar' : `${number(n)} están en duda, y no se pueden comprobar`,
  'letters.whatALetterIs':
    'Un trabajo que agota sus intentos, o cuyos datos se rechazan, espera aquí con su contenido hasta que lo relances o lo descartes.',
  'letters.whatDiscardingDoes': 'Un trabajo descartado no se envía nunca. Queda registrado, con tu nombre y el motivo.',
  'letters.whatResolvingDoes':
    'Resuelve lo que el destino ya tiene, o lo que hiciste a mano. Pasa a contar como hecho.',
  'letters.didStepHappen': ({ step }) => `¿Se realizó el paso "${step}"?`,
  'letters.stepUnknown': 'No lo sé',
  'letters.stepHappened': 'Sí: continuar después de él',
  'letters.stepDidNot': 'No: ejecutarlo de nuevo',
};
