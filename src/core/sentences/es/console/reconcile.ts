import type { RECONCILE as ENGLISH } from '../../en/console/reconcile.ts';
import { number, plural } from '../grammar.ts';

export const RECONCILE: typeof ENGLISH = {
  'reconcile.acceptDifferences': ({ n }) => `Aceptar ${plural(n, 'diferencia')}`,
  'reconcile.allExplained': 'Todo justificado',
  'reconcile.askExplain': '¿Aceptar tal como está?',
  'reconcile.bothEndsAgree': 'Los dos extremos cuadran',
  'reconcile.claimsNothing': 'La comparación no pudo completarse, así que no afirma nada',
  'reconcile.compareNow': 'Comparar ahora',
  'reconcile.comparisonOf': ({ flow }) => `Comparación de ${flow}`,
  'reconcile.destination': 'Destino',
  'reconcile.destinationUnread': 'El destino no se puede leer, así que se usó el registro de Refloat.',
  'reconcile.differenceCount': ({ n }) => plural(n, 'diferencia'),
  'reconcile.differences': 'Diferencias',
  'reconcile.emptyDestination': 'El destino no mostró ningún registro',
  'reconcile.everything': 'Todo',
  'reconcile.explain': 'Justificar',
  'reconcile.explainAll': ({ n }) => `Justificar las ${number(n)}`,
  'reconcile.explained': 'Justificada',
  'reconcile.explainedBy': ({ name, reason }) => `Justificada por ${name}: ${reason}`,
  'reconcile.explainedCount': ({ n }) => plural(n, 'justificada'),
  'reconcile.explainedOnes': 'Justificadas',
  'reconcile.filed': ({ n }) => (n === 1 ? '1 pasó a fallidos' : `${number(n)} pasaron a fallidos`),
  'reconcile.howToList': 'Para encontrar los eventos que nunca llegaron, indica a Refloat cómo listar el origen:',
  'reconcile.incomplete': 'Incompleta',
  'reconcile.lead': 'Compara lo que tiene el origen con lo que tiene el destino.',
  'reconcile.lettersAreDiscarded': ({ n }) =>
    n === 1 ? 'Su fallido se descarta, así que no se enviará.' : 'Sus fallidos se descartan, así que no se enviarán.',
  'reconcile.matchedCount': ({ n }) => (n === 1 ? '1 cuadra' : `${number(n)} cuadran`),
  'reconcile.neverReconciled': 'Nunca se ha reconciliado',
  'reconcile.none': 'Ninguno',
  'reconcile.oneEndRead': 'Solo se leyó un extremo',
  'reconcile.pastComparisons': 'Comparaciones anteriores',
  'reconcile.perhapsMisread': 'Si tiene alguno, Refloat lo está leyendo mal.',
  'reconcile.records': 'Registros',
  'reconcile.recordsRead': 'Registros leídos',
  'reconcile.scheduled': 'Programada',
  'reconcile.source': 'Origen',
  'reconcile.sourceUnlisted': 'El origen no se puede listar, así que se usó el registro de Refloat.',
  'reconcile.sumOf': ({ field }) => `Suma de ${field}`,
  'reconcile.whatExplainingDoes':
    'Una diferencia justificada ya no mantiene abierto un incidente. Tu nombre y el motivo constan en el informe.',
  'reconcile.whyReconcile':
    'Un evento que nunca llegó no deja ningún error. Solo se encuentra comparando los dos extremos.',
  'reconcile.writesNothing': 'No se escribe nada en el destino. Lo que falta pasa a fallidos, para que lo relances.',
  'reconcile.onlyByMapping': ({ field }) =>
    `${field} se comparó con la transformación del propio flujo, no con el origen.`,
};
