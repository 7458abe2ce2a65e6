import type { INCIDENTS as ENGLISH } from '../../en/recovery/incidents.ts';
import { number, plural } from '../grammar.ts';

export const INCIDENTS: typeof ENGLISH = {
  'step.hold': 'Retener la entrega',
  'step.window': 'Fijar el periodo',
  'step.idempotency': 'Confirmar que repetir no hace daño',
  'step.reconcile': 'Reconciliar',
  'step.replay': 'Relanzar, primero unos pocos',
  'step.count': 'Contar en los dos extremos',
  'idempotency.key': 'El destino respeta Idempotency-Key.',
  'idempotency.upsert': 'Escribir dos veces deja el mismo resultado.',
  'idempotency.find': 'Cada clave en duda se busca antes de enviarla de nuevo.',
  'idempotency.none': 'Repetir puede hacer daño: el destino tiene `idempotency: none`.',
  'idempotency.fix': ({ destination }) =>
    `Añade \`find\` a destinations.${destination} y pon \`idempotency: find\`, o pon \`key\` o \`upsert\` si es su caso.`,
  'incident.unknown': ({ id }) => `No existe el incidente "${id}".`,
  'incident.noneOpen': ({ flow }) => `${flow} no tiene ningún incidente abierto.`,
  'incident.needsOwner': 'Una recuperación necesita un responsable: una persona, con su nombre.',
  'incident.needsOwnerHint': 'Escribe su nombre, o pon `owner` en la configuración.',
  'incident.needsWindow': ({ flow }) => `No consta ningún fallo ni caída de ${flow} desde donde empezar.`,
  'incident.needsWindowHint': 'Indica cuándo empezó el problema.',
  'incident.opened': 'Abierto.',
  'incident.closed': 'Cerrado, y la entrega se reanudó.',
  'incident.abandoned': ({ reason }) => `Abandonado: ${reason}`,
  'incident.stopped': ({ step, reason }) => `Detenido en el paso ${step}: ${reason}`,
  'incident.held': 'La entrega está retenida. Los eventos se siguen recibiendo y guardando.',
  'incident.onceReadable': 'Continúa cuando se puedan leer los dos extremos.',
  'incident.filed': ({ count }) => `${plural(count, 'pasó', 'pasaron')} a fallidos.`,
  'incident.replayed': ({ replay }) => `Relanzado: ${replay}`,
  'incident.sentBacklog': ({ count }) => `Después se envió una cola de ${plural(count, 'trabajo')}.`,
  'incident.onceFinished': 'Continúa cuando hayan terminado.',
  'incident.checkedByHand': ({ checked }) => `Destino comprobado a mano: ${checked}`,
  'incident.totals': ({ field, source, destination }) =>
    `${field}: ${source} en el origen, ${destination} en el destino.`,
  'incident.unverified': 'Sin verificar: cerrado con un recuento a mano.',
  'incident.sendsFiled': ({ count }) =>
    `Al continuar se ${count === 1 ? 'envía' : 'envían'} ${plural(count, 'fallido nuevo', 'fallidos nuevos')}.`,
  'incident.settleLetters': ({ count, flow }) =>
    `Edita, resuelve o descarta los fallidos pendientes de ${flow} (${number(count)}).`,
  'incident.settleDifferences': ({ flow }) => `Corrige o justifica cada diferencia de ${flow}.`,
  'incident.thenAgain': 'Luego continúa.',
  'incident.inDoubt': ({ count }) =>
    `Puede que ${plural(count, 'fallido ya se entregara', 'fallidos ya se entregaran')}, y el destino no se puede leer.`,
  'incident.inDoubtAdvice': ({ flow }) =>
    `Resuelve los que estén, y continúa aceptando el riesgo de repetir. Están en los fallidos de ${flow}`,
  'incident.disagree': ({ counts }) => `Los extremos aún no cuadran: ${counts}.`,
  'incident.ownRecord': ({ counts }) =>
    `Según el registro de Refloat: ${counts}. El destino no se puede leer, así que eso no demuestra nada.`,
  'incident.ownRecordAdvice': 'Cuenta tú en el destino, anota el resultado y continúa.',
  'incident.forgotten': ({ owner, flow, span }) => `El incidente de ${owner} retiene ${flow} desde hace ${span}.`,
  'incident.forgottenAdvice': ({ flow }) => `Continúa con la recuperación de ${flow}`,
  'sign.at': ({ time, sign }) => `${time}  ${sign}`,
  'sign.backup': 'Se hizo la copia de seguridad que luego se restauró.',
  'sign.failures': ({ count }) => `${count === 1 ? 'Falló' : 'Fallaron'} ${plural(count, 'intento')}.`,
  'sign.oldestLetter': ({ count }) => `Llegó el más antiguo de los fallidos pendientes (${number(count)}).`,
  'sign.oldestWaiting': ({ count }) => `Llegó el más antiguo de los trabajos en espera (${number(count)}).`,
  'sign.differences': ({ count }) =>
    `Al reconciliar desde aquí ${count === 1 ? 'apareció' : 'aparecieron'} ${plural(count, 'diferencia')}.`,
  'incident.mappedTotals': ({ field, source, destination }) =>
    `${field}: ${source} según la transformación, ${destination} en el destino. El origen no tiene ese campo, así que solo se comprobó contra la transformación.`,
  'incident.untold': ({ count }) =>
    `${plural(count, 'fallido')} puede haberse entregado antes, y leer el destino no lo aclara.`,
  'note.found': 'Encontrado en el destino.',
  'note.riskAccepted': 'Se aceptó el riesgo de un duplicado.',
  'note.recovering': ({ owner }) => `${owner} lo está recuperando.`,
  'note.restored': 'Se restauró el almacén.',
  'note.restoredTo': ({ time }) => `El almacén se restauró al estado de ${time}.`,
  'note.keysChanging':
    'Su clave o su modo ha cambiado. Continuará cuando todos los procesos tengan la nueva configuración y sus trabajos tengan las nuevas claves.',
  'note.keysStranded': ({ count }) =>
    `${count} de sus trabajos pendientes no tienen clave con la nueva \`key\`. Corrígela, o reanuda para enviarlos con sus claves anteriores.`,
  'incident.closedButHeld': ({ holds }) => `Cerrado. La entrega sigue retenida por: ${holds.join(', ')}.`,
  'incident.notHeld': 'No se retuvo la entrega, porque esta recuperación no puede pasar del paso 3.',
  'incident.openUnheld': ({ owner, flow, span }) => `El incidente de ${owner} en ${flow} lleva ${span} abierto.`,
  'incident.newOwner': ({ owner, before }) => `${owner} tomó el relevo de ${before}.`,
  'incident.endedMeanwhile': ({ who, text }) => `${who} ya terminó este incidente, así que no se hizo nada. ${text}`,
  'incident.openedMeanwhile': ({ who, flow }) => `${who} ya abrió un incidente en ${flow}, así que no se hizo nada.`,
  'incident.flowLeft': ({ flow }) =>
    `${flow} ya no está en la configuración. Termina su incidente con: refloat recover ${flow} --abandon "motivo"`,
  'letters.editedMeanwhile': ({ who }) =>
    `${who} ya editó este trabajo, así que tu cambio no se guardó. Ábrelo de nuevo para ver su versión.`,
  'letters.emptySelector': ({ name }) =>
    `\`${name}\` está vacío, así que no se eligió nada. Quítalo para elegirlos todos.`,
  'reconcile.explainedAlready': ({ who, key, reason }) =>
    `${who} ya justificó ${key}, así que tu motivo no se guardó: ${reason}`,
};
