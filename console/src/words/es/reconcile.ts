export const RECONCILE = {
  'Accept as it is?': '¿Aceptar tal como está?',
  'Accept {n} difference|Accept {n} differences': 'Aceptar {n} diferencia|Aceptar {n} diferencias',
  'All explained': 'Todo justificado',
  'An event that never arrived leaves no error behind. Comparing the two ends is the only way to find it.':
    'Un evento que nunca llegó no deja ningún error. Solo se encuentra comparando los dos extremos.',
  'An explained difference no longer keeps an incident open. Your name and reason go into the report.':
    'Una diferencia justificada ya no mantiene abierto un incidente. Tu nombre y el motivo constan en el informe.',
  'Both ends agree': 'Los dos extremos cuadran',
  'Choose the times': 'Elegir las fechas',
  'Compare now': 'Comparar ahora',
  'Compare what the source has with what the destination has.':
    'Compara lo que tiene el origen con lo que tiene el destino.',
  'Comparison of {flow}': 'Comparación de {flow}',
  Destination: 'Destino',
  Differences: 'Diferencias',
  Different: 'Distintos',
  Duplicated: 'Duplicados',
  Everything: 'Todo',
  Explain: 'Justificar',
  'Explain all {n}': 'Justificar las {n}',
  Explained: 'Justificada',
  'Explained by {name}: {reason}': 'Justificada por {name}: {reason}',
  'If it has some, Refloat is reading it wrongly.': 'Si tiene alguno, Refloat lo está leyendo mal.',
  Incomplete: 'Incompleta',
  'Its dead letter is discarded, so it will not be sent.|Their dead letters are discarded, so they will not be sent.':
    'Su fallido se descarta, así que no se enviará.|Sus fallidos se descartan, así que no se enviarán.',
  Matched: 'Cuadran',
  Missing: 'Faltan',
  'Never reconciled': 'Nunca se ha reconciliado',
  None: 'Ninguno',
  'Nothing is written to the destination. What is missing becomes a dead letter, for you to replay.':
    'No se escribe nada en el destino. Lo que falta pasa a fallidos, para que lo relances.',
  'On the way': 'En camino',
  'Only one end was read': 'Solo se leyó un extremo',
  'Past comparisons': 'Comparaciones anteriores',
  Records: 'Registros',
  'Records read': 'Registros leídos',
  Scheduled: 'Programada',
  Source: 'Origen',
  'Sum of {field}': 'Suma de {field}',
  'The comparison could not be completed, so it claims nothing':
    'La comparación no pudo completarse, así que no afirma nada',
  "The destination cannot be read, so Refloat's own record stood in for it.":
    'El destino no se puede leer, así que se usó el registro de Refloat.',
  'The destination showed no record at all': 'El destino no mostró ningún registro',
  'The last 24 hours': 'Las últimas 24 horas',
  'The last 30 days': 'Los últimos 30 días',
  'The last 7 days': 'Los últimos 7 días',
  "The source cannot be listed, so Refloat's own record stood in for it.":
    'El origen no se puede listar, así que se usó el registro de Refloat.',
  'To decide': 'Por decidir',
  'To find events that never arrived, tell Refloat how to list the source:':
    'Para encontrar los eventos que nunca llegaron, indica a Refloat cómo listar el origen:',
  Unexpected: 'Inesperados',
  '{n} difference|{n} differences': '{n} diferencia|{n} diferencias',
  '{n} matched': '{n} cuadra|{n} cuadran',
  '{n} was filed as a dead letter|{n} were filed as dead letters': '{n} pasó a fallidos|{n} pasaron a fallidos',
};
