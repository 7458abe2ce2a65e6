export const RECOVER = {
  'A person, not a department. The name goes into the report.':
    'Una persona, no un departamento. El nombre consta en el informe.',
  Abandon: 'Abandonar',
  'Abandon this recovery?': '¿Abandonar esta recuperación?',
  Abandoned: 'Abandonado',
  'After an outage: find what is missing, send it once, and prove it by counting.':
    'Tras una caída: encuentra lo que falta, envíalo una sola vez y demuéstralo contando.',
  'Carry on': 'Continuar',
  Closed: 'Cerrado',
  'Confirm that repeats are harmless': 'Confirmar que repetir no hace daño',
  'Count at both ends': 'Contar en los dos extremos',
  'Delivery is held until it is closed or abandoned.': 'La entrega queda retenida hasta que se cierre o se abandone.',
  'Delivery resumes, and what is still missing stays missing.':
    'La entrega se reanuda, y lo que aún falta seguirá faltando.',
  'Download the runbook': 'Descargar el plan',
  'Every difference is gone or explained, and the hold is lifted.':
    'Todas las diferencias están resueltas o justificadas, y la retención se ha levantado.',
  'Fix the window': 'Fijar el periodo',
  'From when to when it went wrong, with a margin.': 'Desde cuándo hasta cuándo estuvo mal, con margen.',
  'Hold delivery': 'Retener la entrega',
  'In progress': 'En curso',
  Incidents: 'Incidentes',
  'It closes only when the numbers agree. Then delivery resumes.':
    'Solo se cierra cuando los números cuadran. Entonces se reanuda la entrega.',
  'It replays up to {n} dead letter, and whatever reconciling finds missing.|It replays up to {n} dead letters, and whatever reconciling finds missing.':
    'Relanza hasta {n} fallido, y lo que falte al reconciliar.|Relanza hasta {n} fallidos, y lo que falte al reconciliar.',
  'It replays whatever reconciling finds missing.': 'Relanza lo que falte al reconciliar.',
  'It was interrupted. It carries on from where it was.': 'Se interrumpió. Continúa desde donde estaba.',
  'New events are kept, and wait until this is over.': 'Los eventos nuevos se guardan, y esperan a que esto termine.',
  'No trouble is on record for this flow. Choose the period that you doubt.':
    'No consta ningún problema en este flujo. Elige el periodo del que dudas.',
  'Nothing is replayed if it could be done twice.': 'No se relanza nada que pueda hacerse dos veces.',
  'Open the report': 'Abrir el informe',
  Recovered: 'Recuperado',
  'Recovery of {flow}': 'Recuperación de {flow}',
  'Replay, a few first': 'Relanzar, primero unos pocos',
  'Start the recovery': 'Empezar la recuperación',
  'The count': 'El recuento',
  'The recovery will stop at step 3, and say how to fix that.':
    'La recuperación se detendrá en el paso 3, y dirá cómo arreglarlo.',
  'The rest follow once those are seen at the destination.': 'El resto va cuando esos se han visto en el destino.',
  'The six steps': 'Los seis pasos',
  'The source is compared with the destination.': 'Se compara el origen con el destino.',
  'This destination is not safe from repeats': 'Este destino no está protegido contra repeticiones',
  'To (now, if empty)': 'Hasta (ahora, si está vacío)',
  "Turn the sender's webhook on again.": 'Volver a activar el webhook del emisor.',
  'What you counted at the destination': 'Lo que contaste en el destino',
  'When did it go wrong?': '¿Cuándo falló?',
  'Who answers for it': 'Responsable',
  'Working…': 'Trabajando…',
};
