import { formatSize } from '../../units.ts';
import type { ERRORS as ENGLISH } from '../en/errors.ts';
import { number } from './grammar.ts';

export const ERRORS: typeof ENGLISH = {
  'error.tokenNeeded': 'Hace falta un token válido.',
  'error.wrongToken': 'Ese token no es válido.',
  'error.spentLink': 'Ese enlace ya se usó o ha caducado.',
  'error.token.hint':
    'El token de administración es REFLOAT_ADMIN_TOKEN, en el entorno o en el archivo .env junto a la configuración.',
  'error.tooManyGuesses': 'Se han probado demasiados tokens incorrectos.',
  'error.tooManyGuesses.hint': 'Espera un minuto.',
  'error.readOnly': ({ name }) => `El token de ${name} es de solo lectura.`,
  'error.crossSite': 'Esta petición no vino de la consola.',
  'error.crossSite.hint': 'Los programas envían la cabecera "Authorization: Bearer TOKEN".',

  'error.notFound': 'No hay nada en esta dirección.',
  'error.notFound.hint': 'Consulta /api/openapi.json.',
  'error.unknownFlow': ({ name }) => `No existe el flujo "${name}".`,
  'error.unknownJob': ({ id }) => `No existe el trabajo ${id}.`,
  'error.unknownJob.hint': 'Los ids aparecen en la lista de trabajos de cada flujo.',
  'error.unknownAudit': ({ name }) => `No existe la auditoría "${name}".`,
  'error.unknownAudit.hint': 'Añádela en `audits`, en la configuración.',
  'error.didYouMean': ({ name }) => `¿Querías decir "${name}"?`,
  'error.chooseFrom': ({ names }) => `Elige entre: ${names.join(', ')}.`,
  'error.noneDefined': 'No hay nada definido.',
  'error.noGuard': 'No hay ningún guardián configurado.',
  'error.noGuard.hint': 'Añade una sección `guard` a la configuración.',
  'error.noConfig': 'Este Refloat no usa ningún archivo de configuración.',
  'error.noConfig.hint': 'Desde el código, usa checkSetup.',

  'error.alreadyReconciling': ({ who, flow }) => `${who} ya está reconciliando ${flow}.`,
  'error.alreadyReplaying': ({ who, flow }) => `${who} ya está relanzando ${flow}.`,
  'error.alreadyRecovering': ({ who, flow }) => `${who} ya está recuperando ${flow}.`,
  'error.stoppedBy': ({ who }) => `${who} lo detuvo.`,
  'error.stopping': 'Refloat se está deteniendo.',
  'error.stopped.hint': 'Inícialo de nuevo para continuar.',

  'error.uploadTooLarge': ({ bytes }) => `El archivo supera ${formatSize(bytes)}.`,
  'error.concealedSent': ({ mark }) => `${mark} ocupa el lugar de una credencial, y se enviaría tal cual.`,
  'error.concealedSent.hint': 'Quítalo, o escribe el valor real.',
  'error.nothingToErase': ({ shortest }) =>
    `Indica qué borrar: una clave, o un texto de ${number(shortest)} caracteres o más.`,
  'error.ambiguousKey': ({ flows }) =>
    `Estas claves están en ${flows.join(' y ')}, donde pueden ser de clientes distintos. No se borró nada.`,
  'error.ambiguousKey.hint': 'Indica un solo flujo cada vez.',
  'error.storeInMemory': 'Una base de datos en memoria no se puede copiar ni restaurar.',
  'error.storeFailed': ({ reason }) => `La base de datos falló: ${reason}`,
  'error.invalidCommit': ({ given }) => `"${given}" no es un id de commit.`,
  'error.invalidCommit.hint': 'Indica uno como 9a6959a.',

  'error.time.forms':
    'Escribe 2027-01-02T22:00Z, una hora local como "2027-01-02 22:00", un día, o cuánto hace, como 36h.',
  'error.time.unreadable': ({ text }) => `"${text}" no se entiende como fecha ni como hora.`,
  'error.time.noUnit': ({ text }) => `"${text}" no tiene unidad.`,
  'error.time.impossible': ({ text }) => `"${text}" no es una fecha y hora que exista.`,
  'error.time.dayOrMonth': ({ text }) => `"${text}" no deja claro cuál es el día y cuál el mes.`,
  'error.time.noZone': ({ text }) => `"${text}" no tiene zona horaria.`,
  'error.time.noZone.hint': 'Añade Z o un desfase como +01:00, o define `timezone`.',
  'error.time.skipped': ({ text, zone }) => `"${text}" no existe en ${zone}: el cambio de hora se la salta.`,
  'error.time.skipped.hint': 'Elige otra hora, o añade un desfase.',
  'error.time.twice': ({ text, zone }) => `"${text}" ocurre dos veces en ${zone}, al atrasarse los relojes.`,
  'error.time.twice.hint': ({ first, second }) => `Añade ${first} para la primera, o ${second} para la segunda.`,
  'error.window.future': ({ from }) => `El periodo empieza el ${from}, en el futuro.`,
  'error.window.backwards': ({ from, to }) => `El periodo empieza el ${from}, después de su final, ${to}.`,
  'error.window.hint': 'Revisa las dos fechas y su zona horaria.',

  'error.lookupFailed': ({ name, reason }) => `La consulta "${name}" falló: ${reason}`,
  'error.lookupNotLoaded': ({ name }) => `La consulta "${name}" aún no está cargada`,
  'error.lookupNotLoadedBecause': ({ name, reason }) => `La consulta "${name}" aún no está cargada: ${reason}`,
};
