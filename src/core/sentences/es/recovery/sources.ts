import type { SOURCES as ENGLISH } from '../../en/recovery/sources.ts';
import { number, plural } from '../grammar.ts';

export const SOURCES: typeof ENGLISH = {
  'losses.down': 'Refloat no estaba en marcha',
  'losses.restored': 'La base de datos se restauró de una copia anterior',
  'losses.hook': 'El emisor había desactivado su webhook',
  'losses.unpolled': 'Ninguna lectura salió bien',
  'losses.unstored': 'La base de datos no podía escribir',
  'losses.forged': 'La firma era incorrecta (un desconocido, o un secreto cambiado)',
  'losses.senderError': 'El remitente envió errores en lugar de eventos',
  'losses.tooLarge': 'El contenido superaba `maxBody`',
  'losses.refused': ({ cause, requests }) =>
    `${cause}: ${plural(requests, 'petición rechazada', 'peticiones rechazadas')}`,
  'losses.gap': ({ cause, fate }) => `${cause}. ${fate}`,
  'losses.gapListable': 'El origen se puede volver a listar.',
  'losses.gapRetried': ({ period }) => `El emisor reintenta durante ${period}, así que deberían haber vuelto a llegar.`,
  'losses.gapRetrying': ({ until }) => `El emisor los reintenta hasta ${until}.`,
  'losses.senderGivesUp': ({ period }) => `El emisor desiste tras ${period}`,
  'losses.senderNeverRetries': 'El emisor no los reenvía',
  'losses.gapGone': ({ sender, hasList }) =>
    `${sender}, y el origen ${hasList ? 'ya no los lista' : 'no se puede listar'}: lo que enviara se ha perdido.`,
  'losses.gapReconciled': 'Se ha reconciliado después.',
  'losses.notPushed': 'Refloat lo lee cada cierto tiempo, así que sus registros esperan en el origen.',
  'losses.neverReceived': ({ hasList }) =>
    `Refloat nunca ha estado recibiendo de él${hasList ? ', pero se puede listar' : ''}.`,
  'losses.stored': 'Refloat estuvo recibiendo todo el tiempo: todo lo que le llegó está guardado.',
  'losses.listable': ({ flows }) =>
    `No hay nada irrecuperable. Para traer lo que no llegó, recupera ${flows.join(', ')}`,
  'losses.acknowledged': 'Puede que no llegaran eventos, y una persona lo dio por visto.',
  'losses.unlikely': 'Solo hubo peticiones sueltas o reinicios rápidos, y es improbable que costaran un evento.',
  'losses.gapStray': 'Son muy pocas para ser un secreto equivocado, así que se atribuyen a un desconocido.',
  'losses.gapBrief': 'Fue un reinicio rápido con el origen tranquilo, así que es improbable que llegara un evento.',
  'losses.retrying': 'Aún no se ha perdido nada, siempre que Refloat vuelva a recibir antes de que el emisor desista.',
  'losses.retried': 'Los reintentos del emisor duraron más que cada corte.',
  'losses.reconciled': 'Todos los cortes se han reconciliado: lo que faltaba ya está en Refloat.',
  'losses.gone': 'Puede que se hayan perdido eventos. Solo el emisor sabe cuáles: pídele una exportación.',
  'poll.gap': ({ source, from, to }) =>
    `Cuando se volvió a leer ${source}, ya no listaba sus registros de ${from} a ${to}.`,
  'poll.failing': ({ times, source, span, problem }) =>
    `${times === 1 ? 'Falló' : 'Fallaron'} ${plural(times, 'lectura')} de ${source} en ${span}. ${problem}`,
  'poll.failingAdvice':
    'Revisa su `list`. No se salta nada: la próxima lectura empieza donde empezó la última completa.',
  'poll.never': ({ source }) =>
    `${source} no tiene webhook ni se lee cada cierto tiempo, así que sus registros solo llegan al reconciliar.`,
  'poll.neverAdvice': 'Añade `poll: 5m` a su `list`.',
  'hook.off': ({ source, detail }) => `${source} ya no envía sus eventos. ${detail}`,
  'hook.offAdvice': ({ flow }) => `Recupera ${flow} para volver a activarlo y traer lo que no llegó`,
  'hook.unchecked': ({ source, times, problem }) =>
    `Preguntar a ${source} si su webhook está activo falló ${number(times)} veces seguidas. ${problem}`,
  'hook.uncheckedAdvice': 'Comprueba que las credenciales de su `list` pueden leer webhooks.',
  'hook.notEnabled': ({ source }) => `No se pudo activar el webhook de ${source}.`,
  'hook.enabled': ({ source }) => `Se volvió a activar el webhook de ${source}.`,
  'hook.neverRetries': 'nunca reintenta',
  'hook.givesUp': ({ period }) => `desiste tras ${period}`,
  'hook.retries': ({ period }) => `reintenta durante ${period}`,
  'hook.canLose': ({ source, retries }) =>
    `${source} ${retries} y no se puede listar, así que puede perder eventos mientras Refloat está caído.`,
  'hook.giveList': 'Dale un `list`.',
  'hook.sayRetries': 'Si sí reintenta, indica durante cuánto tiempo con `retriesFor`.',
};
