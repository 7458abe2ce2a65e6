import { formatDuration, formatSize } from '../../units.ts';
import type { RELAY as ENGLISH } from '../en/relay.ts';
import { number, plural } from './grammar.ts';

export const RELAY: typeof ENGLISH = {
  'relay.reason.blocked': ({ status }) => `HTTP ${status}: el operador de Loki ha bloqueado la ingesta.`,
  'relay.reason.webPage': ({ status }) => `HTTP ${status}: respondió una página web en lugar del destino.`,
  'relay.reason.someRejected': ({ rejected, said }) =>
    `Guardado en parte, con ${plural(rejected, 'rechazado')}: ${said}`,
  'relay.reason.inPart': ({ reason }) => `Guardado en parte: el destino conservó lo que era válido. ${reason}`,
  'relay.reason.joinedInPart': ({ count, reason }) =>
    `Guardado en parte: el destino conservó lo que era válido de los ${plural(count, 'lote')} que iban juntos. ${reason}`,
  'relay.reason.tooLarge': ({ reason }) => `Es mayor de lo que acepta el destino. ${reason}`,
  'relay.reason.takesOthers': ({ reason }) => `El destino acepta otros lotes, pero no este. ${reason}`,
  'relay.reason.mayBeRepeat': ({ reason }) =>
    `Rechazado al repetirlo, así que quizá se guardó la primera vez. ${reason}`,

  'relay.noWritePath': 'Responde, pero no tiene ninguna de las rutas de escritura.',
  'relay.noWritePath.hint': 'Si sus rutas llevan un prefijo, ponlo en `to`.',

  'relay.holds': ({ usedBytes, maxBytes, letterBytes }) =>
    `Ocupa ${formatSize(usedBytes)} de ${formatSize(maxBytes)}${letterBytes > 0 ? `, con ${formatSize(letterBytes)} de fallidos` : ''}.`,
  'relay.diskIsShort': ({ roomBytes }) => `En el disco solo caben ${formatSize(roomBytes)} más.`,
  'relay.stillFits': ({ ms }) => `Al ritmo actual aguanta ${formatDuration(ms)} más.`,
  'relay.makeRoom': 'Recupera el destino, sube `maxSize` o libera espacio en el disco.',
  'relay.closeLetters': ({ flow }) => `Relanza o descarta los fallidos de ${flow}`,
  'relay.full': ({ requests, withinMs }) =>
    `Estaba lleno, y devolvió ${plural(requests, 'petición', 'peticiones')} en los últimos ${formatDuration(withinMs)}.`,
  'relay.full.advice': 'Los emisores solo conservan esos datos mientras les quepan.',
  'relay.dropping': ({ count, bytes }) =>
    `Ha desechado ${plural(count, 'lote')} (${formatSize(bytes)}) para hacer sitio.`,
  'relay.dropping.letters': ({ count }) => `El destino había rechazado ${number(count)} de ellos, del todo o en parte.`,
  'relay.dropping.advice':
    'Esos datos se han perdido. Sube `maxSize` para que quepa el próximo corte, y da este aviso por visto.',
  'relay.dropping.mendSender': ({ flow }) =>
    `Lo rechazado se ha perdido. Corrige su emisor, y da este aviso por visto. Los motivos están en los fallidos de ${flow}`,
  'relay.held': ({ ms, reason }) => `El destino lleva ${formatDuration(ms)} sin aceptar nada (${reason}).`,
  'relay.held.advice':
    'Revisa la conexión, el destino, y los ajustes `to` y `auth`. La cola se enviará sola cuando el destino responda.',
  'relay.behind': ({ ageMs, arrive, leave }) =>
    `Su cola lleva ${formatDuration(ageMs)} de retraso y no baja: entran ${number(arrive)} lotes por segundo, y salen ${number(leave)}.`,
  'relay.behind.advice':
    'Las peticiones salen de una en una. Sube `rateLimit`, activa `merge`, haz que los emisores envíen lotes mayores, o dale un relé a cada uno.',
  'relay.letters': ({ count }) => `El destino rechazó ${plural(count, 'lote')}, del todo o en parte.`,
  'relay.letters.advice': ({ flow }) => `Mira por qué en los fallidos de ${flow}, y relánzalos o descártalos`,
  'relay.refusing': ({ withinMs, kinds }) =>
    `Rechazó peticiones en los últimos ${formatDuration(withinMs)}: ${kinds.join(', ')}.`,
  'relay.refusing.forged': ({ count }) => `${number(count)} sin el token`,
  'relay.refusing.tooLarge': ({ count }) => plural(count, 'demasiado grande'),
  'relay.refusing.unsupported': ({ count }) => `${number(count)} en un formato que el destino podría desechar`,
  'relay.refusing.unstored': ({ count }) => `${number(count)} que la base de datos no pudo guardar`,
  'relay.refusing.advice':
    'Casi todos los emisores desechan un lote si reciben un 4xx. El motivo está en sus logs y en los de Refloat.',
  'relay.refusedForGood': ({ kinds }) => `Rechazó peticiones de forma definitiva: ${kinds.join(', ')}.`,
  'relay.refusedForGood.advice': 'Corrige el emisor y da este aviso por visto.',
  'relay.removed': ({ count, bytes }) =>
    `Ya no está en la configuración, y quedó sin enviar: ${plural(count, 'lote')} (${formatSize(bytes)}).`,
  'relay.removed.advice': ({ name }) => `Vuelve a poner un relé llamado ${name} hasta que se vacíe su cola.`,

  'relay.diskTooSmall': ({ maxSize, capacity, keepFree }) =>
    `\`maxSize\` es ${formatSize(maxSize)}, pero en el disco caben ${formatSize(capacity)} si se dejan ${formatSize(keepFree)} libres para los flujos.`,
  'relay.diskTooSmall.advice': 'Libera espacio en el disco, lleva `store` a uno mayor, o baja `maxSize`.',
  'relay.rateUnknown': ({ outageMs, bytesPerSecond }) =>
    `No se conoce su ritmo. Un corte de ${formatDuration(outageMs)} cabe si no pasa de ${formatSize(bytesPerSecond)} por segundo.`,
  'relay.rateUnknown.advice':
    'Vuelve a comprobarlo cuando los emisores lleven unos minutos enviando: con el usuario que ejecuta Refloat, y en PostgreSQL con `--connect`.',
  'relay.tooSmall': ({ bytesPerSecond, capacity, fitsMs, outageMs }) =>
    `A ${formatSize(bytesPerSecond)} por segundo, en ${formatSize(capacity)} caben ${formatDuration(fitsMs)} del corte de ${formatDuration(outageMs)} previsto.`,
  'relay.tooSmall.advice': ({ bytes }) => `Necesita más de ${formatSize(bytes)}, en \`maxSize\` y en el disco.`,
};
