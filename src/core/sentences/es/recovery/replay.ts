import type { REPLAY as ENGLISH } from '../../en/recovery/replay.ts';
import { number, plural } from '../grammar.ts';

export const REPLAY: typeof ENGLISH = {
  'letters.invalid': 'rechazados por sus datos, hay que revisarlos',
  'letters.unreadable': 'no se pudieron leer, hay que revisarlos',
  'letters.misconfigured': 'la configuración estaba mal: arréglala, y relánzalos tal cual',
  'letters.exhausted': 'el destino fallaba, relánzalos tal cual',
  'letters.held': 'el destino estaba caído, relánzalos tal cual',
  'letters.in-doubt': 'pueden haberse entregado: comprueba el destino',
  'letters.crashed': 'tumbaban su proceso, hay que revisarlos',
  'letters.stuck': 'su función no se detenía: comprueba el destino',
  'letters.missing': 'no están en el destino, relánzalos tal cual',
  'letters.mismatched': 'son distintos en el destino, relánzalos tal cual',
  'letters.cancelled': 'cancelados por una persona',
  'letters.notJson': ({ problem }) => `El contenido editado no es JSON: ${problem}`,
  'letters.notOpen': ({ job }) => `El trabajo ${job} no es un fallido pendiente.`,
  'letters.countChanged': ({ count }) =>
    `Ahora ${count === 1 ? 'es' : 'son'} ${plural(count, 'fallido')}, así que no se hizo nada.`,
  'deed.discarding': 'Descartar',
  'deed.explaining': 'Justificar una diferencia',
  'deed.abandoning': 'Abandonar un incidente',
  'deed.needsReason': ({ deed }) => `${deed} necesita un motivo, para quien pregunte después.`,
  'recovery.invalidCursor': 'Ese cursor no es el `next` de una página anterior.',
  'replay.busy': ({ flow }) => `Ya hay en curso un relanzado o una recuperación de ${flow}.`,
  'replay.busyHint':
    'Espera a que termine, o detenlo donde se inició. Si su proceso se cayó, prueba de nuevo en 15 segundos.',
  'replay.nothing': 'No hay nada que relanzar.',
  'replay.letters': ({ total, outcomes }) => `${plural(total, 'fallido')}: ${outcomes.join(', ')}.`,
  'replay.delivered': ({ count }) => plural(count, 'entregado'),
  'replay.alreadyThere': ({ count }) => plural(count, 'ya estaba', 'ya estaban'),
  'replay.failed': ({ count }) => plural(count, 'falló', 'fallaron'),
  'replay.inDoubt': ({ count }) => `${number(count)} en duda`,
  'replay.queued': ({ count }) => `${number(count)} en cola`,
  'replay.remaining': ({ count }) => `${number(count)} sin enviar`,
  'replay.canaryChecked': ({ size }) => `El lote de prueba de ${size} se comprobó en el destino.`,
  'replay.canaryFailed': ({ dead, size, reason }) =>
    `${dead === 1 ? 'Falló' : 'Fallaron'} ${dead} del lote de prueba de ${size}: ${reason}`,
  'replay.batchFailed': ({ dead, size, reason }) =>
    `${dead === 1 ? 'Falló' : 'Fallaron'} ${number(dead)} del lote de ${number(size)}: ${reason}`,
  'replay.mendThat': 'Arréglalo, y continúa.',
  'replay.needsLook': ({ keys }) =>
    `Se envió el lote de prueba, pero el destino no se puede leer para comprobarlo: ${keys.join(', ')}.`,
  'replay.needsLookAdvice': ({ remaining }) =>
    `Búscalos allí. Si llegaron, continúa para enviar el resto (${number(remaining)}).`,
  'replay.canaryUnchecked': 'No se pudo comprobar el lote de prueba.',
  'replay.canaryAbsent': ({ absent, size }) =>
    `El destino respondió que todo iba bien, pero le ${absent === 1 ? 'falta' : 'faltan'} ${absent} del lote de prueba de ${size}.`,
  'replay.canaryAbsentAdvice': 'Averigua por qué no los guarda. Vuelven a estar en fallidos.',
  'replay.canaryDoubled': ({ keys }) =>
    `El destino tiene ahora ${plural(keys.length, 'clave repetida', 'claves repetidas')} del lote de prueba: ${keys.join(', ')}.`,
  'replay.canaryDoubledAdvice': 'Comprueba que su `idempotency` es cierta antes de enviar más.',
  'replay.canaryUnchanged': ({ keys }) =>
    `El destino respondió que todo iba bien, pero sigue con otros valores para ${keys.join(', ')}.`,
  'replay.notStored': 'Se dio por hecho, pero el destino no lo tiene.',
  'replay.doubtsUnchecked': 'No se pudieron comprobar los fallidos en duda.',
  'replay.onceReadable': 'Continúa cuando se pueda leer el destino.',
  'replay.emptyDestination': ({ answered }) =>
    `El destino no lista nada, aunque dio por ${answered === 1 ? 'hecho' : 'hechos'} ${plural(answered, 'trabajo')}.`,
  'replay.emptyDestinationAdvice':
    'Si sí los tiene, arregla su `list`. Si de verdad los ha perdido, continúa aceptando el riesgo de repetir.',
  'replay.newKeyForOne': 'Una clave nueva es para un solo conflicto, evento filtrado o fallido ilegible.',
  'replay.newKeyForOneHint': 'Elígelo por su id.',
  'replay.interrupted': 'Se interrumpió.',
  'replay.interruptedAdvice': 'Inícialo de nuevo para continuar.',
  'replay.onlyOpen': 'Solo se pueden relanzar fallidos pendientes, eventos filtrados y conflictos.',
  'replay.payloadGone': 'Su contenido ya no se conserva.',
  'replay.keyTaken': ({ key, job }) => `La clave ${key} es del trabajo ${job}. Relánzalo con una clave nueva.`,
  'replay.held': ({ flow, holds }) => `${flow} está en pausa (${holds.join(', ')}).`,
  'replay.waitForGuard': 'Espera a que el guardián lo libere.',
  'replay.resumeFirst': ({ flow }) => `Primero reanuda ${flow}`,
  'replay.noWorker': ({ flow }) => `Ningún proceso en marcha entrega ${flow}.`,
  'replay.noWorkerAdvice': 'Arranca uno, y prueba de nuevo.',
  'replay.destinationFailing': ({ reason }) => `El destino está fallando: ${reason}`,
  'replay.sendingFailed': ({ reason, due }) => `El envío falló: ${reason}. El siguiente toca: ${due}.`,
  'replay.failingAdvice': 'Arréglalo, y continúa. Mientras tanto, lo que está en cola se reintenta.',
  'replay.notDue': ({ due }) => `Algunos trabajos aún no pueden ejecutarse. El siguiente toca: ${due}.`,
  'replay.notDueAdvice': 'Continúa entonces.',
  'replay.stalled': ({ job }) => `El trabajo ${job} está en cola, pero nada lo toma.`,
  'replay.behindHeldFlow': ({ flow }) =>
    `Espera a ${flow}, que escribe las mismas claves y está retenido. Recupéralo o reanúdalo, y continúa.`,
  'replay.stalledAdvice': 'Puede que un fallido bloquee su grupo de `order`. Mira los avisos del resumen',
  'replay.discarded': ({ count }) => `${plural(count, 'descartado')} mientras tanto`,
  'replay.filtered': ({ count }) => `${plural(count, 'filtrado')}`,
  'replay.mendOrGoOn': 'Arréglalo, y continúa. Probará primero con otros fallidos.',
  'replay.canaryDiffersAdvice': ({ flow }) =>
    `Si cambiaste la configuración, recarga el servidor. Si no, averigua si los cambia la transformación o el destino. Reconcilia ${flow} para ver los valores`,
  'letters.keyInDoubt': ({ key }) =>
    `Esta edición cambia la clave, y el fallido puede haberse entregado como ${key}. No se cambió nada.`,
  'letters.keyInDoubtHint': 'Primero relánzalo o resuélvelo tal como está.',
  'letters.keyTaken': ({ key, job }) =>
    `Esta edición le da la clave ${key}, que es del trabajo ${job}. No se cambió nada.`,
  'letters.keyTakenHint': 'Si ese trabajo es el mismo registro, descarta este fallido.',
  'recovery.configDiffers': ({ flow }) =>
    `Un Refloat en marcha crea las claves de ${flow} de otra forma que esta configuración, así que no se hizo nada.`,
  'recovery.configDiffersHint': 'Recarga o reinicia cada servidor con la configuración nueva, y continúa.',
  'letters.unmet': 'el trabajo anterior no salió: arréglalo y luego relánzalos',
};
