import type { Entries } from './catalogue.ts';

/** Comparisons, losses and sources. */
export const RECONCILING: Entries = {
  'The last {span} of {flow} have not been reconciled, though that is due every {period}':
    '{flow} lleva {span} sin reconciliar, aunque toca cada {period}',
  'See why with: refloat reconcile {flow}': 'Reconcilia {flow} para ver por qué',
  'Reconciling {flow} could not finish': 'La reconciliación de {flow} no pudo terminar',
  'Check that both ends can be read': 'Comprueba que se pueden leer los dos extremos',
  'The last reconciliation of {flow} found {list}': 'La última reconciliación de {flow} encontró: {list}',
  'Correct or explain each: refloat reconcile {flow} --last': 'Corrige o justifica cada diferencia de {flow}',
  '{n} poll[s] of {name} failed in {span}': '[Falló|Fallaron] {n} lectura[s] de {name} en {span}',
  'Check its `list`': 'Revisa su `list`',
  'Nothing is skipped: the next poll starts where the last whole one did':
    'No se salta nada: la próxima lectura empieza donde empezó la última completa',
  '{name} no longer listed its records from {from} to {to} when it was next polled':
    'Cuando se volvió a leer {name}, ya no listaba sus registros de {from} a {to}',
  'Ask it for an export of that time, and add it with `refloat add {flow} FILE`':
    'Pídele una exportación de ese periodo, y añádela con `refloat add {flow} ARCHIVO`',
  '{name} no longer sends its events': '{name} ya no envía sus eventos',
  'Turn it on again and fetch what was missed: refloat recover {flow} --enable-hook':
    'Recupera {flow} para volver a activarlo y traer lo que no llegó',
  'Asking {name} whether its webhook is on failed {n} times in a row':
    'Preguntar a {name} si su webhook está activo falló {n} veces seguidas',
  'Check that the credentials of its `list` may read webhooks':
    'Comprueba que las credenciales de su `list` pueden leer webhooks',
  'Refloat was not running': 'Refloat no estaba en marcha',
  'The store was restored from a backup made before this': 'La base de datos se restauró de una copia anterior',
  'The sender had turned its webhook off': 'El emisor había desactivado su webhook',
  'No poll succeeded': 'Ninguna lectura salió bien',
  'The store could not write': 'La base de datos no podía escribir',
  'The signature was wrong (a stranger, or a changed secret)':
    'La firma era incorrecta (un desconocido, o un secreto cambiado)',
  'The body was past `maxBody`': 'El contenido superaba `maxBody`',
  '{reason}: {n} request[s] refused': '{reason}: {n} [petición rechazada|peticiones rechazadas]',
  'The source can be listed again': 'El origen se puede volver a listar',
  'The sender retries for {span}, so these should have come again':
    'El emisor reintenta durante {span}, así que deberían haber vuelto a llegar',
  'The sender retries these until {time}': 'El emisor los reintenta hasta {time}',
  'The sender gives up after {span}, and the source no longer lists them: whatever it sent is gone':
    'El emisor desiste tras {span}, y el origen ya no los lista: lo que enviara se ha perdido',
  'The sender gives up after {span}, and the source cannot be listed: whatever it sent is gone':
    'El emisor desiste tras {span}, y el origen no se puede listar: lo que enviara se ha perdido',
  'The sender does not send these again, and the source no longer lists them: whatever it sent is gone':
    'El emisor no los reenvía, y el origen ya no los lista: lo que enviara se ha perdido',
  'The sender does not send these again, and the source cannot be listed: whatever it sent is gone':
    'El emisor no los reenvía, y el origen no se puede listar: lo que enviara se ha perdido',
  'It has been reconciled since': 'Se ha reconciliado después',
  'It is listed, not pushed, so its records wait at the source':
    'Refloat lo lee cada cierto tiempo, así que sus registros esperan en el origen',
  'Refloat has never received for it, but it can be listed':
    'Refloat nunca ha estado recibiendo de él, pero se puede listar',
  'Refloat has never received for it': 'Refloat nunca ha estado recibiendo de él',
  'Refloat was receiving all the time: everything that reached it is stored':
    'Refloat estuvo recibiendo todo el tiempo: todo lo que le llegó está guardado',
  'Nothing is lost for good': 'No hay nada irrecuperable',
  'To fetch what did not arrive: refloat recover {flow}': 'Para traer lo que no llegó, recupera {flow}',
  'Nothing is lost yet, provided that Refloat is receiving before the sender gives up':
    'Aún no se ha perdido nada, siempre que Refloat vuelva a recibir antes de que el emisor desista',
  "The sender's retries outlasted every gap": 'Los reintentos del emisor duraron más que cada corte',
  'Every gap has been reconciled since: what was missing is in Refloat now':
    'Todos los cortes se han reconciliado: lo que faltaba ya está en Refloat',
  'Events may be gone': 'Puede que se hayan perdido eventos',
  'Only the sender can tell which: ask it for an export': 'Solo el emisor sabe cuáles: pídele una exportación',
  'Looking up {key} failed: {reason}': 'La búsqueda de {key} falló: {reason}',
  'Neither end of {flow} can be read': 'No se puede leer ningún extremo de {flow}',
  'Add `list` to its source, and `list` or `find` to its destination':
    'Añade `list` a su origen, y `list` o `find` a su destino',
  '{n} records at the destination': '{n} registros en el destino',
  'The filter drops it, and {fields} is absent or empty': 'El filtro lo excluye, y {fields} falta o está vacío',
  'It never reached Refloat': 'Nunca llegó a Refloat',
  'Resolved as dead letter {name}': 'Resuelto como el fallido {name}',
  'Job {name} was resolved, but the destination lacks it': 'El trabajo {name} se resolvió, pero el destino no lo tiene',
  'Dead letter {name}: {reason}': 'Fallido {name}: {reason}',
  'Job {name} was answered as done, but the destination lacks it':
    'El trabajo {name} se dio por hecho, pero el destino no lo tiene',
  '{n} record[s] at the destination, and none at the source': '{n} registro[s] en el destino, y ninguno en el origen',
  'The run has not finished': 'La comparación no ha terminado',
  'The look-up "{lookup}" is down, and its fallback proves nothing':
    'La consulta "{lookup}" está caída, y su valor de reserva no demuestra nada',
  'It has no key: {key} is missing or unusable': 'No tiene clave: {key} falta o no sirve',
  'It has no key: its key is missing or unusable': 'No tiene clave, o no sirve',
  'Record {n} of the source: {reason}': 'Registro {n} del origen: {reason}',
  "A listed record must have the shape of its webhook's body":
    'Un registro listado debe tener la misma forma que el contenido de su webhook',
  'The source lists nothing, though Refloat accepted its events in this window':
    'El origen no lista nada, aunque Refloat aceptó eventos suyos en este periodo',
  "Check the source's `list`: its address, its credentials and how it takes the times":
    'Revisa el `list` del origen: su dirección, sus credenciales y cómo recibe las fechas',
  'The {list} lists only the last {span}': 'El {list} solo lista los últimos {span}',
  'Start the window after {time}': 'Empieza el periodo después de {time}',
  'Record {n} of the destination has no key: {key} is missing or unusable':
    'El registro {n} del destino no tiene clave: {key} falta o no sirve',
  "Check the destination's `key`, or narrow its `list` to the records that this flow makes":
    'Revisa el `key` del destino, o limita su `list` a los registros que crea este flujo',
  'No record at either end has the compared field "{field}"':
    'Ningún registro de ningún extremo tiene el campo comparado "{field}"',
  'Check its spelling': 'Comprueba cómo está escrito',
  '{field} of {key} at the {list} is "{value}", not an amount':
    '{field} de {key} en el {list} es "{value}", y no un importe',
  '{field}: {left} at the source, {right} at the destination; {reason}':
    '{field}: {left} en el origen, {right} en el destino; {reason}',
  '{field}: {left} at the source, {right} at the destination': '{field}: {left} en el origen, {right} en el destino',
  "Unverified: the destination cannot be read, so Refloat's own record stood in for it":
    'Sin verificar: el destino no se puede leer, así que se usó el registro de Refloat',
  'The source cannot be listed, so events that never reached Refloat are not counted':
    'El origen no se puede listar, así que no se cuentan los eventos que nunca llegaron a Refloat',
  'The destination showed no record at all': 'El destino no mostró ningún registro',
  'If it has some, its `list` or `find` is wrong': 'Si tiene alguno, su `list` o su `find` está mal',
};
