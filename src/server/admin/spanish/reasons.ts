import type { Entries } from './catalogue.ts';

/** Why a job failed or was set aside. */
export const REASONS: Entries = {
  'Gave up after {n} attempt[s]: {reason}': 'Se desistió tras {n} intento[s]: {reason}',
  'In doubt: {reason}': 'En duda: {reason}',
  'Its worker died {n} times while running it': 'Su proceso se cayó {n} veces al ejecutarlo',
  'In doubt, and look-ups failed for {span}: {reason}': 'En duda, y las búsquedas fallaron durante {span}: {reason}',
  'HTTP {status}: redirected to {said}': 'HTTP {status}: redirigido a {said}',
  'The connector gave no outcome': 'El conector no dio ningún resultado',
  'An earlier run ignored its abort signal and is still going':
    'Una ejecución anterior ignoró la orden de parar, y sigue en marcha',
  'The batch was answered without one outcome for each job':
    'La respuesta al lote no traía un resultado por cada trabajo',
  'Accepted, but not finished within {span}': 'Aceptado, pero sin terminar en {span}',
  '{reason}, and it ignored its abort signal': '{reason}, e ignoró la orden de parar',
  'In doubt: its record was found, but its steps may be unfinished':
    'En duda: se encontró su registro, pero puede que falten pasos',
  'To carry on by itself, a flow needs `idempotency: upsert` with `find` on the step':
    'Para continuar solo, un flujo necesita `idempotency: upsert` con `find` en el paso',
  'In doubt: it may have been delivered at a time that Refloat has no record of':
    'En duda: pudo entregarse en un momento del que Refloat no tiene constancia',
  'In doubt, and its Idempotency-Key has expired': 'En duda, y su Idempotency-Key ha caducado',
  'In doubt, and a repeat may do harm': 'En duda, y repetirlo puede hacer daño',
  'The look-up failed: {reason}': 'La búsqueda falló: {reason}',
  'The destination reported a failure: {said}': 'El destino informó de un fallo: {said}',
  'The destination asked for a retry: {said}': 'El destino pidió un reintento: {said}',
  'It does not pass the filter: {said}': 'No pasa el filtro: {said}',
  '{name} is an empty list': '{name} es una lista vacía',
  'No key: {list}': 'Sin clave: {list}',
  'No key was given': 'No se indicó ninguna clave',
  'Nothing to split: {list}': 'Nada que dividir: {list}',
  'It splits into more than {n} items': 'Se divide en más de {n} elementos',
  'It returned after being aborted': 'Terminó después de ser interrumpido',
  'Its batch failed: {reason}': 'Su lote falló: {reason}',
  'Timed out after {span}': 'Se agotó el tiempo tras {span}',
  'The request cannot be sent: {said}': 'No se puede enviar la petición: {said}',
  'No connection to {name}: {reason}': 'Sin conexión con {name}: {reason}',
  'No answer from {name}: {reason}': 'Sin respuesta de {name}: {reason}',
  'Its worker stopped answering while it held the job': 'Su proceso dejó de responder mientras tenía el trabajo',
  'Held for {span}: {reason}': 'Retenido durante {span}: {reason}',
  'Replayed as job {ids}': 'Relanzado como el trabajo {ids}',
  Cancelled: 'Cancelado',
  'Superseded by job {name}': 'Sustituido por el trabajo {name}',
  'Its payload is no longer kept': 'Su contenido ya no se conserva',
  "HTTP {status}: Loki's operator has blocked ingestion": 'HTTP {status}: el operador de Loki ha bloqueado la ingesta',
  'HTTP {status}: a web page answered in place of the back end':
    'HTTP {status}: respondió una página web en lugar del destino',
  'Stored in part, with {n} rejected: {said}': 'Guardado en parte, con {n} rechazado[s]: {said}',
  "Larger than Loki's burst size": 'Supera el tamaño de ráfaga de Loki',
  'It was answered as done, but the destination lacks it': 'Se dio por hecho, pero el destino no lo tiene',
  'Reconciling found it at the source, and not at the destination':
    'Al reconciliar apareció en el origen, y no en el destino',
  'Reconciling found that the destination holds other values':
    'Al reconciliar se vio que el destino tiene otros valores',
  'It was listed after a restore, and may have been delivered since the backup':
    'Se listó tras una restauración, y pudo entregarse después de la copia de seguridad',
};
