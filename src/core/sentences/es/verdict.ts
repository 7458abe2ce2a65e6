import { formatDuration, formatSize } from '../../units.ts';
import type { VERDICT as ENGLISH } from '../en/verdict.ts';
import { plural } from './grammar.ts';

export const VERDICT: typeof ENGLISH = {
  'verdict.nothingWrong': 'Todo va bien',
  'verdict.needAttention': ({ count }) => `${plural(count, 'asunto requiere', 'asuntos requieren')} atención`,
  'verdict.touches': ({ flows }) => `Afecta a ${flows.join(', ')}.`,
  'verdict.gone': 'Puede que sí',
  'verdict.ongoing': 'Hay eventos que no están llegando',
  'verdict.findable': 'Nada irrecuperable',
  'verdict.cannotTell': 'Ahora no se puede saber',
  'verdict.noLoss': 'Sin señales de pérdida',
  'verdict.noNewLoss': 'Sin nuevas señales de pérdida',
  'verdict.lossAcknowledged': ({ who }) => `${who} dio por vista una anterior.`,
  'verdict.safeOnDisk': ({ jobs }) =>
    `${plural(jobs, 'trabajo sin terminar está', 'trabajos sin terminar están')} a salvo en disco.`,
  'verdict.notYetConfirmed': 'Aún sin confirmar con una reconciliación.',
  'verdict.lastReconciled': ({ ms }) => `Última reconciliación: hace ${formatDuration(ms)}.`,
  'verdict.nothingToDo': 'Nada',
  'verdict.startWithFirst': 'Empieza por el primer aviso',
  'verdict.finishRecovering': ({ flow }) => `Termina de recuperar ${flow}`,
  'verdict.ofName': ({ name, title }) => `${name}: ${title}`,

  'gap.evidence': ({ source, from, to }) => `Puede que no llegaran eventos de ${source} de ${from} a ${to}.`,
  'gap.earlier': ({ count }) => `También hay ${plural(count, 'corte anterior abierto', 'cortes anteriores abiertos')}.`,
  'gap.tooLarge': ({ source, requests, bytes }) =>
    `${source} rechazó ${plural(requests, 'petición', 'peticiones')} de más de ${formatSize(bytes)} (413).`,
  'gap.runFailed': ({ problem }) => `No se pudo reconciliar: ${problem}`,
  'gap.raiseMaxBody': 'Sube `maxBody` si eran legítimas.',
  'gap.mending': ({ flow }) => `Refloat lo reconcilia por sí solo. Si este aviso sigue, recupera ${flow}.`,
  'gap.recover': ({ flow }) => `Recupera ${flow} para traer lo que no llegó.`,
  'gap.export': ({ flow }) =>
    `Pide al emisor una exportación de ese periodo, y añádela con \`refloat add ${flow} ARCHIVO\`: las claves conocidas se saltan. Después, da este aviso por visto.`,

  'acknowledge.how': ({ id }) => `Para darlo por visto: refloat acknowledge ${id}`,
  'acknowledge.by': ({ who }) => `${who} lo dio por visto.`,
  'acknowledge.notAnId': ({ id }) => `«${id}» no es el identificador de un aviso.`,
  'acknowledge.notStanding': ({ id }) => `No hay ningún aviso ${id} que dar por visto. Puede que ya esté resuelto.`,
  'acknowledge.already': ({ who }) => `${who} ya lo dio por visto.`,
  'acknowledge.changed': ({ evidence }) =>
    `Ha cambiado desde que lo viste, así que no se hizo nada. Ahora dice: ${evidence}`,
  'acknowledge.lookAgain': '`refloat doctor` da el identificador de cada aviso que se puede dar por visto.',
};
