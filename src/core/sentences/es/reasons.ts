import { formatDuration } from '../../units.ts';
import type { REASONS as ENGLISH } from '../en/reasons.ts';
import { plural } from './grammar.ts';

export const REASONS: typeof ENGLISH = {
  'reason.gaveUp': ({ attempts, reason }) => `Se desistió tras ${plural(attempts, 'intento')}: ${reason}`,
  'reason.inDoubt': ({ reason }) => `En duda: ${reason}`,
  'reason.keptCrashing': ({ times }) => `Su proceso se cayó ${times} veces al ejecutarlo.`,
  'reason.findsFailed': ({ ms, reason }) =>
    `En duda, y las búsquedas fallaron durante ${formatDuration(ms)}: ${reason}`,
  'reason.findFailed': ({ reason }) => `La búsqueda falló: ${reason}`,
  'reason.redirected': ({ status, to }) => `HTTP ${status}: redirigido a ${to}`,
  'reason.noOutcome': 'El conector no dio ningún resultado.',
  'reason.stillGoing': 'Una ejecución anterior ignoró la orden de parar, y sigue en marcha.',
  'reason.miscounted': 'La respuesta al lote no traía un resultado por cada trabajo.',
  'reason.notFinished': ({ ms }) => `Aceptado, pero sin terminar en ${formatDuration(ms)}`,
  'reason.ignoredAbort': ({ reason }) => `${reason}, e ignoró la orden de parar.`,
  'reason.reportedFailure': ({ said }) => `El destino informó de un fallo: ${said}`,
  'reason.askedForRetry': ({ said }) => `El destino pidió un reintento: ${said}`,
  'reason.returnedLate': 'Terminó después de ser interrumpido.',
  'reason.batchFailed': ({ reason }) => `Su lote falló: ${reason}`,
  'reason.timedOut': ({ ms }) => `Se agotó el tiempo tras ${formatDuration(ms)}`,
  'reason.cannotSend': ({ said }) => `No se puede enviar la petición: ${said}`,
  'reason.noConnection': ({ host, reason }) => `Sin conexión con ${host}: ${reason}`,
  'reason.noAnswer': ({ host, reason }) => `Sin respuesta de ${host}: ${reason}`,
  'reason.workerSilent': 'Su proceso dejó de responder mientras tenía el trabajo.',
  'reason.held': ({ ms, reason }) => `Retenido durante ${formatDuration(ms)}: ${reason}`,
  'reason.replayedAs': ({ ids }) => `Relanzado como el trabajo ${ids}.`,
  'reason.cancelled': 'Cancelado.',
  'reason.superseded': ({ job }) => `Sustituido por el trabajo ${job}.`,
  'reason.conflict': ({ job }) => `Su clave pertenece al trabajo ${job}, cuyo contenido es distinto.`,
  'reason.payloadGone': 'Su contenido ya no se conserva.',
  'reason.missing': 'Al reconciliar apareció en el origen, y no en el destino.',
  'reason.mismatched': 'Al reconciliar se vio que el destino tiene otros valores.',
  'reason.listedAfterRestore': 'Se listó tras una restauración, y pudo entregarse después de la copia de seguridad.',

  'reason.putBack': 'Su relanzado se detuvo antes de enviarlo.',
  'reason.otherRecords': ({ key }) => `La respuesta solo trae registros cuyo ${key} no es esta clave.`,
  'reason.otherRecordsHint':
    'Comprueba que el `find` del destino filtra por {key}, y que su `key` nombra el campo correcto.',
  'reason.cutStep': ({ step }) =>
    `En duda: el paso "${step}" se interrumpió, y puede haber surtido efecto. Compruébalo, y relánzalo indicando si ocurrió o debe repetirse.`,
  'reason.refusedStep': ({ step, reason }) =>
    `En duda: el paso "${step}" se interrumpió, y ahora se rechaza con la misma clave (${reason}). Compruébalo, y relánzalo con --step-done "${step}" o --step-again "${step}".`,
  'reason.unknownStep': ({ step }) =>
    `En duda: el paso "${step}" pudo ejecutarse en un momento del que Refloat no tiene constancia. Compruébalo, y relánzalo indicando si ocurrió o debe repetirse.`,
  'uncertain.harmful': 'En duda, y repetirlo puede hacer daño.',
  'uncertain.unrecorded': 'En duda: pudo entregarse en un momento del que Refloat no tiene constancia.',
  'uncertain.expired': 'En duda, y su Idempotency-Key ha caducado.',
  'uncertain.otherTerms': 'En duda: se envió antes de cambiar la dirección o la `idempotency` del destino.',
  'uncertain.unclear': 'En duda: el destino tiene un registro que puede ser de este trabajo o de otro.',
  'uncertain.steps':
    'En duda: se encontró su registro, pero puede que falten pasos. Compruébalos, y relánzalo indicando cuáles ocurrieron. Para continuar solo, un flujo necesita `idempotency: upsert` con `find` en el paso.',
  'uncertain.step': 'En duda: uno de sus pasos puede haber surtido efecto.',
  'uncertain.refused': 'En duda, y rechazado de nuevo con la misma Idempotency-Key.',
  'uncertain.copies': 'El destino tiene varios registros con esta clave, así que no se puede corregir ninguno.',
  'link.underWay': ({ flow, key }) => `Espera a ${key} en ${flow}, que aún no está hecho.`,
  'link.dead': ({ flow, key }) =>
    `Espera a ${key} en ${flow}, que está entre los fallidos. Relánzalo, y este lo seguirá.`,
  'link.absent': ({ flow, key }) => `Espera a ${key} en ${flow}, que no ha llegado.`,
  'link.discarded': ({ flow, key }) => `Va después de ${key} en ${flow}, que fue descartado.`,
  'link.filtered': ({ flow, key }) => `Va después de ${key} en ${flow}, que fue filtrado.`,
  'link.neverCame': ({ flow, key }) => `Va después de ${key} en ${flow}, que nunca llegó.`,
  'link.noKey': ({ flow }) => `Va después de ${flow}, y el evento no tiene clave para ese flujo.`,
  'link.noResult': ({ flow, key }) =>
    `Necesita el resultado de ${key} en ${flow}, que no dejó ninguno con los campos que lee, y ese destino no tiene \`find\`.`,
  'link.notFound': ({ flow, key }) => `Necesita el registro de ${key} en ${flow}, que no está en ese destino.`,
  'link.recoverFirst': ({ flow }) => `Arréglalo con: refloat recover ${flow}. Luego vuelve a ejecutar esto.`,
  'link.earlierStopped': ({ flow, reason }) => `${flow} va antes en esta cadena, y se ha detenido. ${reason}`,
  'link.earlierReplayed': ({ flow, replay }) => `Primero, ${flow}: ${replay}`,
  'link.otherShape': ({ flow, key }) =>
    `El registro de ${key} en ${flow} no tiene ninguno de los campos que lee la transformación. Corrígela, o da a ese destino un \`result\`.`,
};
