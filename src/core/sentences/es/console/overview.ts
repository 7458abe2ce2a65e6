import type { OVERVIEW as ENGLISH } from '../../en/console/overview.ts';
import { number } from '../grammar.ts';

export const OVERVIEW: typeof ENGLISH = {
  'overview.addFlow': 'Añade un flujo',
  'overview.cannotTellRightNow': 'Ahora no se puede saber',
  'overview.findableFrom': ({ names }) => `Puede que algunos eventos de ${names} no llegaran. Se pueden recuperar.`,
  'overview.finishRecovering': ({ flow }) => `Termina de recuperar ${flow}`,
  'overview.flows': 'Flujos',
  'overview.foundByDryRun': ({ time }) =>
    `Detectado en un ensayo, ${time}. Reconcilia de nuevo para poder relanzarlos.`,
  'overview.foundByReconciling': ({ time }) => `Detectado al reconciliar, ${time}. Se pueden relanzar.`,
  'overview.goToRecovery': 'Ir a la recuperación',
  'overview.goneFrom': ({ names }) =>
    `Durante un tiempo Refloat no pudo recibir eventos de ${names}, y no se pueden volver a pedir.`,
  'overview.isAnythingWrong': '¿Falla algo?',
  'overview.keepsUpToDate': 'Esta página se actualiza sola.',
  'overview.lastReconciled': ({ time }) => `Última reconciliación: ${time}.`,
  'overview.lossesLead': 'Los momentos en que Refloat no pudo recibir eventos, y qué fue de ellos.',
  'overview.mayBeGone': 'Puede que sí',
  'overview.nextStepIsBelow': 'Su siguiente paso está debajo.',
  'overview.noFindings': 'El diagnóstico no encuentra problemas.',
  'overview.noSignOfLoss': 'Sin señales de pérdida',
  'overview.noSources': 'Ningún origen envía eventos aquí',
  'overview.notForGood': 'Nada irrecuperable',
  'overview.notYetConfirmed': 'Aún sin confirmar con una reconciliación.',
  'overview.nothing': 'Nada',
  'overview.nothingIsWrong': 'Todo va bien',
  'overview.nothingProtected': 'Hasta que haya uno, no hay nada protegido.',
  'overview.openFlow': 'Abrir el flujo',
  'overview.ownJobsAreSafe': 'Un trabajo que añade tu propio código está en disco antes de que termine la llamada.',
  'overview.recordsMissing': ({ n }) => (n === 1 ? 'Faltaba 1 registro' : `Faltaban ${number(n)} registros`),
  'overview.recoverFlow': ({ flow }) => `Recuperar ${flow}`,
  'overview.safeOnDisk': ({ n }) =>
    n === 1
      ? '1 trabajo sin terminar está a salvo en disco.'
      : `${number(n)} trabajos sin terminar están a salvo en disco.`,
  'overview.seeConflicts': 'Ver los conflictos',
  'overview.seeEachSource': 'Ver cada origen',
  'overview.seeGuard': 'Ver el guardián',
  'overview.seeReconciliations': 'Ver las reconciliaciones',
  'overview.seeRelays': 'Ver los relés',
  'overview.startWithFirst': 'Empieza por el primer aviso',
  'overview.thingsNeedAttention': ({ n }) =>
    n === 1 ? '1 asunto requiere atención' : `${number(n)} asuntos requieren atención`,
  'overview.wasAnythingLost': '¿Se perdió algo?',
  'overview.whatDoIDoNow': '¿Qué hago ahora?',
  'overview.whatRecoveryDoes': 'Seis pasos guiados encuentran lo que falta y lo envían una sola vez.',
};
