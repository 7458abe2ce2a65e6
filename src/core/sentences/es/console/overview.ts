import type { OVERVIEW as ENGLISH } from '../../en/console/overview.ts';

export const OVERVIEW: typeof ENGLISH = {
  'overview.acknowledge': 'Dar por visto',
  'overview.askAcknowledge': '¿Dar este aviso por visto?',
  'overview.whatAcknowledgingDoes':
    'Deja de mostrarse, y vuelve si ocurre de nuevo. No se envía ni se cambia nada. Tu nombre queda en el historial.',
  'overview.addFlow': 'Añade un flujo',
  'overview.cannotTellRightNow': 'Ahora no se puede saber',
  'overview.flows': 'Flujos',
  'overview.goToRecovery': 'Ir a la recuperación',
  'overview.isAnythingWrong': '¿Falla algo?',
  'overview.keepsUpToDate': 'Esta página se actualiza sola.',
  'overview.lossesLead': 'Los momentos en que Refloat no pudo recibir eventos, y qué fue de ellos.',
  'overview.noSources': 'Ningún origen envía eventos aquí',
  'overview.nothingProtected': 'Hasta que haya uno, no hay nada protegido.',
  'overview.openFlow': 'Abrir el flujo',
  'overview.ownJobsAreSafe': 'Un trabajo que añade tu propio código está en disco antes de que termine la llamada.',
  'overview.recoverFlow': ({ flow }) => `Recuperar ${flow}`,
  'overview.seeConflicts': 'Ver los conflictos',
  'overview.seeEachSource': 'Ver cada origen',
  'overview.seeGuard': 'Ver el guardián',
  'overview.seeReconciliations': 'Ver las reconciliaciones',
  'overview.seeRelays': 'Ver los relés',
  'overview.wasAnythingLost': '¿Se perdió algo?',
  'overview.whatDoIDoNow': '¿Qué hago ahora?',
};
